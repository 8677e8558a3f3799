// omp_set_num_teams on the device bounds later teams regions there that have no num_teams clause
// (OpenMP 5.1, 2.7 and 3.4.3), whether or not they contain a parallel region.
#include <assert.h>
#include <omp.h>
int main(void)
{
	int teams[200], on_host = 1;
#pragma omp target map(from : on_host)
	{
		on_host = omp_is_initial_device();
		omp_set_num_teams(2);
	}
#pragma omp target teams distribute map(from : teams)
	for (int i = 0; i < 200; i++)
		teams[i] = omp_get_num_teams();
	assert(!on_host);
	for (int i = 0; i < 200; i++)
		assert(teams[i] >= 1 && teams[i] <= 2);
	return 0;
}
