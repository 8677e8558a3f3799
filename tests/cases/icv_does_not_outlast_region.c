// Each target region's initial task starts from the device's own ICVs (OpenMP 5.2, 2.4), so a
// thread count that one region sets for itself is gone in the next.
// stock: fails
#include <assert.h>
#include <omp.h>
static int device_threads(void)
{
	int threads = 0;
#pragma omp target map(from : threads)
	threads = omp_is_initial_device() ? -1 : omp_get_max_threads();
	return threads;
}
int main(void)
{
	int before = device_threads();
	assert(before > 0);
#pragma omp target
	omp_set_num_threads(before + 3);
	assert(device_threads() == before);
	return 0;
}
