// thread_limit is a bound, not a request: a team gets no more threads than the device has cores.
// gpu: a GPU's team does fill its limit
#include <assert.h>
#include <omp.h>

int main(void)
{
	int threads = 0, cores = 0;

#pragma omp target teams num_teams(128) thread_limit(1000) reduction(max : threads, cores)
#pragma omp parallel reduction(max : threads, cores)
	{
		threads = omp_get_num_threads();
		cores = omp_get_num_procs();
	}
	assert(threads >= 1 && threads <= cores);
	return 0;
}
