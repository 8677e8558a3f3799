// num_teams(n) is both the lower and the upper bound (OpenMP 5.1, 2.7). Each team fills its own slot.
// stock: fails
#include <assert.h>
#include <omp.h>
int main(void)
{
	enum {
		TEAMS = 80
	};
	int slot[TEAMS] = {0};
#pragma omp target teams num_teams(TEAMS) thread_limit(1) map(tofrom : slot)
	slot[omp_get_team_num()] = omp_is_initial_device() ? -1 : omp_get_num_teams();
	for (int i = 0; i < TEAMS; i++)
		assert(slot[i] == TEAMS);
	return 0;
}
