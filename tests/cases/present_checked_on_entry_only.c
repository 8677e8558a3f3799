// `present` is checked when a region is entered, never when it is left.
#include <omp.h>

int main(void)
{
	long counter = 0;
	int device = omp_get_default_device();
#pragma omp target enter data map(alloc : counter)
	if (!omp_target_is_present(&counter, device))
		return 1;
#pragma omp target data map(present, alloc : counter)
	{
#pragma omp target exit data map(delete : counter)
	}
	return omp_target_is_present(&counter, device);
}
