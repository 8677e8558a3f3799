// What may appear inside a parallel region.
#include "check.h"

enum {
	THREADS = 16,
	TEAMS = 12,
	N = 100
};

static void one_thread_each(void)
{
	int singles = 0, masters = 0, masked = -1, sections[3] = {0}, disagree = 0;

#pragma omp target parallel num_threads(THREADS) map(singles, masters, masked, sections, disagree)
	{
#pragma omp single
		singles++;
#pragma omp master
		masters++;
#pragma omp masked filter(5)
		masked = omp_get_thread_num();
#pragma omp sections
		{
#pragma omp section
			sections[0]++;
#pragma omp section
			sections[1]++;
#pragma omp section
			sections[2]++;
		}
		if (singles + sections[0] + sections[1] + sections[2] != 4)
			disagree = 1;
	}
	CHECK(singles == 1 && masters == 1 && masked == 5 && !disagree);
}

static void exclusion(void)
{
	long count = 0;
	double total = 0;

#pragma omp target teams distribute parallel for num_teams(TEAMS) thread_limit(THREADS) \
	map(count, total)
	for (int i = 0; i < 1000 * N; i++) {
#pragma omp critical
		count = count + 1;
#pragma omp atomic
		total += 0.5;
	}
	CHECK(count == 1000L * N && total == 500 * N);
}

static void nesting(void)
{
	int wrong = 0, inner = 0, device = omp_get_default_device();

#pragma omp target parallel num_threads(THREADS) map(wrong, inner)
	{
		int me = omp_get_thread_num();

#pragma omp parallel for schedule(dynamic, 7) reduction(+ : wrong)
		for (int i = 0; i < N; i++) {
			if (omp_get_level() != 2 || omp_get_active_level() != 1 ||
			    !omp_in_parallel() || omp_get_num_threads() != 1 ||
			    omp_get_thread_num() != 0 || omp_get_ancestor_thread_num(1) != me ||
			    omp_get_team_size(1) != THREADS || omp_get_team_size(3) != -1 ||
			    omp_get_device_num() != device)
				wrong++;
#pragma omp atomic
			inner++;
		}
		if (omp_get_thread_num() != me || omp_get_level() != 1)
			wrong = 1;
	}
	CHECK(!wrong && inner == THREADS * N);
}

// The host evaluates the clause with its own value, and so launches too many threads.
static void fewer_threads_than_launched(void)
{
	int wanted = 4, ran = 0, size = 0;

#pragma omp target data map(to : wanted)
	{
		wanted = THREADS;
#pragma omp target map(wanted, ran, size)
#pragma omp parallel num_threads(wanted)
		{
#pragma omp atomic
			ran++;
#pragma omp barrier
#pragma omp single
			size = omp_get_num_threads();
		}
	}
	CHECK(ran == size && size >= 1 && size <= 4);
}

int main(void)
{
	one_thread_each();
	exclusion();
	nesting();
	fewer_threads_than_launched();
	puts("correct");
}
