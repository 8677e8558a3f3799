// An allocation that no device could hold returns NULL, and the device goes on working.
#include <assert.h>
#include <omp.h>

int main(void)
{
	int value = 1;

	assert(!omp_target_alloc((size_t)1 << 55, omp_get_default_device()));
#pragma omp target map(tofrom : value)
	value++;
	assert(value == 2);
	return 0;
}
