// `update` and `exit data` of something that is not on the device do nothing.
#include <assert.h>
#include <omp.h>

int main(void)
{
	int value = 5;

#pragma omp target update to(value)
#pragma omp target update from(value)
#pragma omp target exit data map(from : value)
	assert(value == 5 && !omp_target_is_present(&value, omp_get_default_device()));
	return 0;
}
