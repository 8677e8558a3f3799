// In a kernel the device routines answer as that device, even when called through a pointer.
// devices: 2
// stock: fails
#include <assert.h>
#include <omp.h>

int main(void)
{
	assert(omp_get_device_num() == omp_get_initial_device());
	assert(omp_get_initial_device() == omp_get_num_devices());
	for (int device = 0; device < 2; device++) {
		int number = -1, initial = -1;

#pragma omp target device(device) map(from : number, initial)
		{
			int (*volatile is_initial)(void) = omp_is_initial_device;

			number = omp_get_device_num();
			initial = is_initial();
		}
		assert(number == device && !initial);
	}
	return 0;
}
