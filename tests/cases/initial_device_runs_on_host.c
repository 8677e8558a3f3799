// A region that asks for the host runs there, on the host's own variables.
#include <assert.h>
#include <omp.h>

int main(void)
{
	int runs_on_host = 0, host = omp_get_initial_device();

#pragma omp target map(to : runs_on_host) device(host)
	runs_on_host += omp_is_initial_device();
#pragma omp target map(to : runs_on_host) if (host < 0)
	runs_on_host += omp_is_initial_device();
	assert(runs_on_host == 2 && omp_target_is_present(&runs_on_host, host));
	return 0;
}
