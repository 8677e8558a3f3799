// The shape of TeaLeaf: a step is an iteration of conjugate gradients, which needs two sums.
#include "simulation.h"

enum {
	SIDE = 128,
	CELLS = SIDE * SIDE,
	ITERATIONS = 100 // for each right-hand side
};

static double x[CELLS], r[CELLS], p[CELLS], w[CELLS], residual;
static size_t steps_made;

static void begin(void)
{
	steps_made = 0;
	for (size_t i = 0; i < CELLS; i++)
		x[i] = 0;
#pragma omp target enter data if (offload) map(to : x) map(alloc : r, p, w)
}

static void take_next_right_hand_side(uint64_t seed)
{
	double sum = 0;

#pragma omp target teams distribute parallel for if (target : offload) reduction(+ : sum)
	for (size_t i = 0; i < CELLS; i++) {
		r[i] = p[i] = fraction(seed, i) - 0.5;
		sum += r[i] * r[i];
	}
	residual = sum;
}

static void step(void)
{
	double curvature = 0, next = 0;

	if (steps_made++ % ITERATIONS == 0)
		take_next_right_hand_side(steps_made);
#pragma omp target teams distribute parallel for if (target : offload) reduction(+ : curvature)
	for (size_t i = 0; i < CELLS; i++) {
		w[i] = 4.1 * p[i] - p[(i + 1) % CELLS] - p[(i + CELLS - 1) % CELLS] -
		       p[(i + SIDE) % CELLS] - p[(i + CELLS - SIDE) % CELLS];
		curvature += p[i] * w[i];
	}
	double alpha = residual / curvature;

#pragma omp target teams distribute parallel for if (target : offload) reduction(+ : next)
	for (size_t i = 0; i < CELLS; i++) {
		x[i] += alpha * p[i];
		r[i] -= alpha * w[i];
		next += r[i] * r[i];
	}
	double beta = next / residual;

#pragma omp target teams distribute parallel for if (target : offload)
	for (size_t i = 0; i < CELLS; i++)
		p[i] = r[i] + beta * p[i];
	residual = next;
}

static double end(void)
{
#pragma omp target exit data if (offload) map(from : x) map(release : r, p, w)
	return digest(x, CELLS);
}
