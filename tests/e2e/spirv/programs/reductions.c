// Each is repeated, since a race between teams shows only now and then.
#include "check.h"

enum {
	N = 20011,
	REPEATS = 50,
	BINS = 5
};

struct best {
	float value;
	short index;
};

#pragma omp declare reduction(higher : struct best : omp_out =                         \
				      omp_in.value > omp_out.value ? omp_in : omp_out) \
	initializer(omp_priv = {-1, 0})

static double values[N];

static void across_teams(int teams)
{
	long sum = 10, bins[BINS] = {0};
	char any = 0;
	struct best best = {0};

#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(64) \
	reduction(+ : sum, bins) reduction(| : any) reduction(higher : best)
	for (int i = 0; i < N; i++) {
		sum += i;
		bins[i % BINS]++;
		any = (char)(any | (i == N - 1) << 2);
		if ((float)(i % 9973 + i / 9973 % 2) > best.value)
			best = (struct best){(float)(i % 9973 + i / 9973 % 2), (short)i};
	}
	CHECK(sum == 10 + (N - 1L) * N / 2 && any == 4);
	CHECK(best.value == 9973 && best.index == 2 * 9973 - 1);
	for (int bin = 0; bin < BINS; bin++)
		CHECK(bins[bin] == (N + BINS - 1 - bin) / BINS);
}

static double inexact_sum(void)
{
	double sum = 0;

#pragma omp target teams distribute parallel for reduction(+ : sum)
	for (int i = 0; i < N; i++)
		sum += values[i];
	return sum;
}

static void within_one_team(void)
{
	int most = -1;

#pragma omp target parallel for num_threads(37) reduction(max : most) map(most)
	for (int i = 0; i < N; i++)
		if (i % 1000 > most)
			most = i % 1000;
	CHECK(most == 999);
}

static void of_teams_alone(void)
{
	int count = 0, threads = 0;

#pragma omp target teams distribute reduction(+ : count)
	for (int i = 0; i < N; i++)
		count++;
#pragma omp target teams num_teams(3) thread_limit(16) reduction(+ : threads)
#pragma omp parallel
#pragma omp atomic
	threads++;
	CHECK(count == N && threads == 3 * 16);
}

int main(void)
{
	double expected = 0, first;

	for (int i = 0; i < N; i++)
		expected += values[i] = 1.0 / (i + 1);
	first = inexact_sum();
	CHECK(first > expected - 1e-11 && first < expected + 1e-11);
	for (int repeat = 0; repeat < REPEATS; repeat++) {
		across_teams(1 + repeat * 3);
		within_one_team();
		of_teams_alone();
		CHECK(inexact_sum() == first);
	}
	puts("correct");
}
