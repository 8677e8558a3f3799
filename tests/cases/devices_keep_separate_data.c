// Each device has its own table and its own globals.
// devices: 3
#include <assert.h>
#include <omp.h>

int visits = 0;
#pragma omp declare target to(visits)

int main(void)
{
	int value = 0;

	for (int device = 0; device < 3; device++) {
		assert(!omp_target_is_present(&value, device));
		value = 100 * device;
#pragma omp target enter data map(to : value) device(device)
		for (int i = 0; i <= device; i++) {
#pragma omp target map(alloc : value) device(device)
			value += ++visits;
		}
	}
	for (int device = 0; device < 3; device++) {
#pragma omp target exit data map(from : value) device(device)
		assert(value == 100 * device + (device + 1) * (device + 2) / 2);
	}
	return 0;
}
