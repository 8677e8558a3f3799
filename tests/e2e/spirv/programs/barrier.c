// 8 teams of 64 distinct threads, each of which must see what its neighbour did before a barrier.
#include "check.h"

enum {
	TEAMS = 8,
	THREADS = 64,
	ROUNDS = 5
};

static int ring[TEAMS][THREADS], visits[TEAMS][THREADS];

int main(void)
{
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS) map(ring, visits)
#pragma omp parallel
	{
		int team = omp_get_team_num(), me = omp_get_thread_num();
		int held = team * THREADS + me;

#pragma omp atomic
		visits[team][me] +=
			omp_get_num_teams() == TEAMS && omp_get_num_threads() == THREADS;
		for (int round = 0; round < ROUNDS; round++) {
			ring[team][me] = held;
#pragma omp barrier
			held = ring[team][(me + 1) % THREADS];
#pragma omp barrier
		}
		ring[team][me] = held;
	}
	for (int team = 0; team < TEAMS; team++) {
		for (int thread = 0; thread < THREADS; thread++) {
			CHECK(visits[team][thread] == 1);
			CHECK(ring[team][thread] == team * THREADS + (thread + ROUNDS) % THREADS);
		}
	}
	puts("correct");
}
