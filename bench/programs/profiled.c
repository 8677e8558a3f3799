// The shape of Devito: two kernels a step on a resident wave field, each between two clock reads.
#include "simulation.h"

#include <sys/time.h>

enum {
	SIDE = 128,
	CELLS = SIDE * SIDE
};

static double wave[2][CELLS], seconds_in_kernels;
static size_t steps;

static double wall_clock(void)
{
	struct timeval now;

	gettimeofday(&now, NULL);
	return (double)now.tv_sec + 1e-6 * (double)now.tv_usec;
}

static void begin(void)
{
	for (size_t i = 0; i < CELLS; i++)
		wave[0][i] = wave[1][i] = fraction(1, i) - 0.5;
	steps = 0;
#pragma omp target enter data if (offload) map(to : wave)
}

static void step(void)
{
	size_t now = steps % 2, next = ++steps % 2;
	double pulse = fraction(2, steps), start = wall_clock();

#pragma omp target teams distribute parallel for if (target : offload)
	for (size_t i = SIDE; i < CELLS - SIDE; i++) {
		const double *here = &wave[now][i];
		double around = here[-1] + here[1] + here[-SIDE] + here[SIDE];

		wave[next][i] = 2 * *here - wave[next][i] + 0.2 * (around - 4 * *here);
	}
	seconds_in_kernels += wall_clock() - start;

	start = wall_clock();
#pragma omp target if (offload)
	wave[next][(CELLS + SIDE) / 2] += pulse;
	seconds_in_kernels += wall_clock() - start;
}

static double end(void)
{
#pragma omp target exit data if (offload) map(from : wave)
	return digest(wave[steps % 2], CELLS);
}
