// OMP_NUM_TEAMS_DEV sets nteams-var on every device but the host (OpenMP 5.2, 2.2).
// env: OMP_NUM_TEAMS_DEV=3
// stock: fails
#include <assert.h>
#include <omp.h>
int main(void)
{
	int teams = 0, most = 0;
#pragma omp target teams distribute reduction(max : teams)
	for (int i = 0; i < 1000; i++)
		teams = omp_is_initial_device() ? 99 : omp_get_num_teams();
	assert(teams >= 1 && teams <= 3);
#pragma omp target map(from : most)
	most = omp_get_max_teams();
	assert(most == 3);
	return 0;
}
