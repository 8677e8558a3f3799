// The frame of a time-stepping program: `PROGRAM STEPS` times its steps on the device, and then
// repeats them on the host to check the result. Every construct is conditional on `offload`.
#ifndef SIMULATION_H
#define SIMULATION_H

#include "bench.h"
#include "noise.h"

#include <stdbool.h>

static bool offload;

static void begin(void);
static void step(void);
static double end(void); // gives a digest of the result

// From 0 to 1.
static inline double fraction(uint64_t seed, size_t index)
{
	return (double)(noise(seed, index) >> 11) * 0x1p-53;
}

static inline double digest(const double *field, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += fraction(0, i) * field[i] * field[i];
	return sum;
}

int main(int argc, char **argv)
{
	size_t steps = argument(argc, argv, 1);

	// The first step is not timed, so that runs of different lengths can be compared.
	offload = true;
	begin();
	step();
	double start = start_clock();

	for (size_t i = 0; i < steps; i++)
		step();
	start_clock();
	report("each", start, steps);
	double on_device = end();

	offload = false;
	begin();
	for (size_t i = 0; i <= steps; i++)
		step();
	double ratio = on_device / end();

	assert(ratio > 1 - 1e-9 && ratio < 1 + 1e-9);
	return 0;
}

#endif
