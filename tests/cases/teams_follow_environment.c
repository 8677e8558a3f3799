// OMP_NUM_TEAMS and OMP_TEAMS_THREAD_LIMIT shape a region that has no clauses of its own.
// env: OMP_NUM_TEAMS=5
// env: OMP_TEAMS_THREAD_LIMIT=1
// stock: fails
#include <assert.h>
#include <omp.h>

int main(void)
{
	int teams = 0, threads = 0;

#pragma omp target teams map(tofrom : teams, threads)
#pragma omp parallel
	{
#pragma omp atomic write
		teams = omp_get_num_teams();
#pragma omp atomic update
		threads++;
	}
	assert(teams == 5 && threads == 5);
	return 0;
}
