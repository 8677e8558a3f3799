// A device function keeps a static table and hands out its address. That is device memory like any
// other, so omp_target_memcpy reads and writes it.
#include <assert.h>
#include <omp.h>
#pragma omp declare target
int *tallies(void)
{
	static int counts[4] = {11, 12, 13, 14};
	return counts;
}
#pragma omp end declare target
int main(void)
{
	int dev = omp_get_default_device(), host = omp_get_initial_device(), copy[4] = {0},
	    third = 0;
	unsigned long address = 0;
#pragma omp target map(from : address)
	address = omp_is_initial_device() ? 0 : (unsigned long)tallies();
	assert(address && !omp_target_memcpy(copy, (void *)address, sizeof copy, 0, 0, host, dev));
	assert(copy[0] == 11 && copy[3] == 14);
	assert(!omp_target_memcpy((void *)address, copy, sizeof *copy, 2 * sizeof *copy, 0, dev,
				  host));
#pragma omp target map(from : third)
	third = tallies()[2];
	assert(third == 11);
	return 0;
}
