// GPU codes ask for thousands of threads. A device may state a lower limit, but it must form any
// team that is within the limit that it states (OpenMP 5.1, 2.6.1).
#include <assert.h>
#include <omp.h>
int main(void)
{
	int limit = 0, arrived = 0;
#pragma omp target map(from : limit) map(tofrom : arrived)
	{
		limit = omp_is_initial_device() ? 0 : omp_get_thread_limit();
#pragma omp parallel num_threads(limit < 4500 ? limit : 4500)
#pragma omp atomic
		arrived++;
	}
	assert(arrived >= 1 && arrived <= limit);
	return 0;
}
