// cancel-var is one ICV for the whole program (OpenMP 5.2, 2.1), so OMP_CANCELLATION holds in kernels.
// env: OMP_CANCELLATION=true
// gpu: LLVM's GPU runtime has no cancellation
#include <assert.h>
#include <omp.h>
int main(void)
{
	int went_on = 0, on_host = 1;
	assert(omp_get_cancellation());
#pragma omp target map(tofrom : went_on) map(from : on_host)
	{
		on_host = omp_is_initial_device();
#pragma omp parallel num_threads(2)
		{
#pragma omp cancel parallel
#pragma omp atomic
			went_on++;
		}
	}
	assert(!on_host);
	assert(went_on == 0);
	return 0;
}
