// thread_limit on a plain `target` bounds every parallel region inside it (OpenMP 5.2, 2.4).
#include <assert.h>
#include <omp.h>
int main(void)
{
	int threads = 0, on_host = 1;
#pragma omp target thread_limit(3) map(from : threads, on_host)
	{
		on_host = omp_is_initial_device();
#pragma omp parallel num_threads(7)
#pragma omp single
		threads = omp_get_num_threads();
	}
	assert(!on_host);
	assert(threads >= 1 && threads <= 3);
	return 0;
}
