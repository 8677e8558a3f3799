// `ompx_hold` keeps data on the device to the end of its region, whatever is deleted inside.
#include <assert.h>
#include <omp.h>

int main(void)
{
	int device = omp_get_default_device(), value = 1;

#pragma omp target data map(ompx_hold, tofrom : value)
	{
#pragma omp target exit data map(delete : value)
		assert(omp_target_is_present(&value, device));
#pragma omp target map(present, alloc : value)
		value += 10;
		assert(value == 1);
	}
	assert(value == 11 && !omp_target_is_present(&value, device));
	return 0;
}
