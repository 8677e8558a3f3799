// Only the exit that drops the last reference copies back, and `delete` drops them all.
#include <assert.h>
#include <omp.h>

int main(void)
{
	int device = omp_get_default_device(), value = 1;

#pragma omp target enter data map(to : value)
#pragma omp target enter data map(to : value)
#pragma omp target map(alloc : value)
	value = 2;
#pragma omp target exit data map(from : value)
	assert(value == 1 && omp_target_is_present(&value, device));
#pragma omp target exit data map(from : value)
	assert(value == 2 && !omp_target_is_present(&value, device));

	for (int i = 0; i < 3; i++) {
#pragma omp target enter data map(to : value)
	}
	value = 3;
#pragma omp target exit data map(delete : value)
	assert(value == 3 && !omp_target_is_present(&value, device));
	return 0;
}
