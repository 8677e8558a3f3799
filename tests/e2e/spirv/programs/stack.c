// Each of many teams shares a large array with its parallel region.
#include "check.h"

enum {
	TEAMS = 64,
	N = 40000
};

int main(void)
{
	int last[TEAMS];

#pragma omp target teams num_teams(TEAMS) map(from : last)
	{
		int numbers[N];

		numbers[0] = omp_get_team_num();
#pragma omp parallel for
		for (int i = 1; i < N; i++)
			numbers[i] = numbers[0] + i;
		last[omp_get_team_num()] = numbers[N - 1];
	}
	for (int team = 0; team < TEAMS; team++)
		CHECK(last[team] == team + N - 1);
	puts("correct");
}
