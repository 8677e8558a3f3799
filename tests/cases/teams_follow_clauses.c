// `num_teams` and `thread_limit` override the environment, and a reduction spans all the teams.
// env: OMP_NUM_TEAMS=2
// stock: fails
#include <assert.h>
#include <omp.h>

int main(void)
{
	int teams = 0, widest = 0;
	long sum = 0;

#pragma omp target teams distribute parallel for num_teams(7) thread_limit(2) reduction(+ : sum) \
	reduction(max : teams, widest)
	for (int i = 1; i <= 1000; i++) {
		sum += i;
		teams = omp_get_num_teams();
		widest = omp_get_num_threads();
	}
	assert(sum == 500500 && teams == 7 && widest <= 2);
	return 0;
}
