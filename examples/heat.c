// Heat diffusion on a square plate whose edges are held at zero, by explicit finite differences.
//
// This is a plain OpenMP program: nothing in it knows about omp-remote. The plate starts as one
// sine mode, which every step shrinks by a known factor, so the answer can be checked exactly.
//
// Usage: heat [CELLS_PER_SIDE [STEPS]]
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

// Diffusivity times the time step, over the cell area. The scheme is stable up to 0.25.
static const double rate = 0.2;
static const double tolerance = 1e-9;

static double first_mode(long n, long row, long column)
{
	double angle = M_PI / (double)(n - 1);

	return sin(angle * (double)row) * sin(angle * (double)column);
}

static void step(long n, const double *now, double *next)
{
#pragma omp target teams distribute parallel for collapse(2)
	for (long row = 1; row < n - 1; row++) {
		for (long column = 1; column < n - 1; column++) {
			long i = row * n + column;
			double around = now[i - n] + now[i + n] + now[i - 1] + now[i + 1];

			next[i] = now[i] + rate * (around - 4 * now[i]);
		}
	}
}

// The grids stay on the device throughout. Returns the one that holds the result.
static const double *diffuse(long n, long steps, double *grids)
{
	long cells = n * n;

#pragma omp target data map(tofrom : grids[0 : 2 * cells])
	for (long t = 0; t < steps; t++)
		step(n, grids + t % 2 * cells, grids + (t + 1) % 2 * cells);
	return grids + steps % 2 * cells;
}

static double largest_error(long n, long steps, const double *plate)
{
	double decay = pow(1 - 4 * rate * (1 - cos(M_PI / (double)(n - 1))), (double)steps);
	double largest = 0;

	for (long i = 0; i < n * n; i++) {
		double error = fabs(plate[i] - decay * first_mode(n, i / n, i % n));

		if (error > largest || isnan(error))
			largest = error;
	}
	return largest;
}

static int offloading_works(void)
{
	int on_host = 1;

#pragma omp target map(from : on_host)
	on_host = omp_is_initial_device();
	return !on_host;
}

int main(int argc, char **argv)
{
	long n = argc > 1 ? strtol(argv[1], NULL, 10) : 256;
	long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 1000;

	if (n < 3 || n > 1000000 || steps < 1) {
		fprintf(stderr, "usage: %s [CELLS_PER_SIDE [STEPS]]\n", argv[0]);
		return 2;
	}
	if (!offloading_works()) {
		fprintf(stderr, "heat: target regions are running on the host, not on a device\n");
		return 1;
	}
	double *grids = calloc(2 * n * n, sizeof(*grids));
	if (!grids) {
		perror("heat");
		return 1;
	}
	for (long i = 0; i < n * n; i++)
		grids[i] = first_mode(n, i / n, i % n);

	double start = omp_get_wtime();
	const double *plate = diffuse(n, steps, grids);
	double seconds = omp_get_wtime() - start;
	double error = largest_error(n, steps, plate);
	int correct = error < tolerance;

	printf("%ld steps on %ld x %ld cells took %.3f s on device %d\n", steps, n, n, seconds,
	       omp_get_default_device());
	printf("largest error %.1e: %s\n", error, correct ? "correct" : "WRONG");
	free(grids);
	return !correct;
}
