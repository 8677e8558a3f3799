// The shape of miniWeather: 24 kernels a step on resident fields, and output now and then.
#include "simulation.h"

enum {
	NX = 200,
	CELLS = NX * 100,
	OUTPUT_INTERVAL = 25
};

static double state[CELLS], stage[CELLS], flux[CELLS], tendency[CELLS], outputs;
static size_t steps;

static void begin(void)
{
	for (size_t i = 0; i < CELLS; i++)
		state[i] = stage[i] = fraction(1, i);
	steps = 0;
	outputs = 0;
#pragma omp target enter data if (offload) map(to : state, stage) map(alloc : flux, tendency)
}

// One Runge-Kutta stage of advection, towards the neighbour that is `next` cells on.
static void advect(size_t next, double dt, bool last)
{
#pragma omp target teams distribute parallel for if (target : offload)
	for (size_t i = 0; i < CELLS; i++)
		flux[i] = 0.6 * stage[i] + 0.4 * stage[(i + next) % CELLS];
#pragma omp target teams distribute parallel for if (target : offload)
	for (size_t i = 0; i < CELLS; i++)
		tendency[i] = flux[(i + CELLS - next) % CELLS] - flux[i];
#pragma omp target teams distribute parallel for if (target : offload)
	for (size_t i = 0; i < CELLS; i++)
		stage[i] = state[i] + dt * tendency[i];
#pragma omp target teams distribute parallel for if (target : offload)
	for (size_t i = 0; i < CELLS; i++)
		state[i] = last ? stage[i] : state[i];
}

static void step(void)
{
	for (int axis = 0; axis < 2; axis++)
		for (int left = 3; left > 0; left--)
			advect(axis ? NX : 1, 0.5 / left, left == 1);
	if (++steps % OUTPUT_INTERVAL == 0) {
#pragma omp target update if (offload) from(state)
		outputs += digest(state, CELLS);
	}
}

static double end(void)
{
#pragma omp target exit data if (offload) map(from : state) map(release : stage, flux, tendency)
	return outputs + digest(state, CELLS);
}
