// Runs that each wait for one known reason.
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

#include <cassert>
#include <cstdio>
#include <cstring>

enum {
	STEPS = 50,
	CELLS = 1 << 17
};

static double u[CELLS];

#ifdef MENDED
#define WEIGHTS map(to : weights)
#else
#define WEIGHTS
#endif

static void implicit()
{
	double weights[3] = {.25, .5, .25};

#pragma omp target data map(to : u)
	for (int step = 0; step < STEPS; step++) {
#pragma omp target WEIGHTS // line: implicit
		u[step] += weights[1];
	}
}

static void implicit_and_written()
{
	double weights[3] = {0};

	for (int step = 0; step < STEPS; step++) {
#pragma omp target
		weights[1]++;
	}
}

struct Grid {
	double scale = 2, shift = 0;

	void apply()
	{
#pragma omp target
		u[0] *= scale + shift;
	}

	double twice() const
	{
		return 2 * scale;
	}

	void call()
	{
#pragma omp target
		u[0] *= twice();
	}
};

static void member(void (Grid::*method)())
{
	Grid grid;

#pragma omp target data map(to : u)
	for (int step = 0; step < STEPS; step++)
		(grid.*method)();
}

// Its sum stays 0, as a count of errors does.
static void reduction()
{
	for (int step = 0; step < STEPS; step++) {
		double sum = 0;

#pragma omp target teams distribute num_teams(1) reduction(+ : sum)
		for (int i = 0; i < 10; i++)
			sum += i > 10;
	}
}

static void array_reduction()
{
	for (int step = 0; step < STEPS; step++) {
		int counts[4] = {0};

#pragma omp target teams distribute num_teams(1) reduction(+ : counts)
		for (int i = 0; i < 4; i++)
			counts[i] += i > 10;
	}
}

static void pair()
{
	int sizes[2] = {1, 2};

#pragma omp target data map(to : u)
	for (int step = 0; step < STEPS; step++) {
#pragma omp target
		u[0] += sizes[1];
	}
}

static void always()
{
#pragma omp target data map(to : u)
	for (int step = 0; step < 5; step++) {
#pragma omp target map(always, from : u)
		u[step]++;
	}
}

static void data_in_loop()
{
	for (int step = 0; step < 5; step++) {
#pragma omp target data map(tofrom : u)
#pragma omp target
		u[step]++;
	}
}

static void copies_array()
{
	void *memory = omp_target_alloc(sizeof(u), 0);

	for (int step = 0; step < 5; step++)
		omp_target_memcpy(u, memory, sizeof(u), 0, 0, 1, 0);
}

static void threads()
{
#pragma omp parallel num_threads(4)
	for (int step = 0, count = 0; step < 3; step++) {
#pragma omp target map(tofrom : count)
		count += 1 + usleep(100000);
	}
}

static void whole_array(bool resident)
{
#pragma omp target data map(to : u) if (resident)
	for (int step = 0; step < 5; step++) {
#pragma omp target map(tofrom : u)
		u[step]++;
#pragma omp target update from(u) if (resident)
	}
}

static void timed(int steps, bool erratic)
{
	for (int step = 0; step < steps; step++) {
		omp_get_wtime();
#pragma omp target // line: timed
		usleep(erratic ? step % 2 * 8000 : 0);
		omp_get_wtime();
	}
}

static void may_print(bool prints)
{
	for (int step = 0; step < 5; step++) {
#pragma omp target
		if (prints)
			puts("printed");
	}
}

static void long_kernels()
{
	for (int step = 0, count = 0; step < 3; step++) {
#pragma omp target map(tofrom : count)
		count += 1 + usleep(400000);
	}
}

static void uploads()
{
	for (int step = 0, count = 0; step < 3; step++) {
		for (double &cell : u)
			cell = drand48();
#pragma omp target map(to : u) map(tofrom : count)
		count++;
	}
}

static void outage()
{
	for (int step = 0, count = 0; step < 3; step++) {
#pragma omp target map(tofrom : count)
		count++;
		if (step == 0) {
			puts("paused");
			fflush(stdout);
			getchar();
		}
	}
}

static void routines()
{
	void *memory = omp_target_alloc(8, 0); // line: allocates

	omp_target_memcpy(u, memory, 8, 0, 0, 1, 0); // line: copies
}

int main(int, char **argv)
{
	const struct {
		const char *name;
		void (*run)();
	} scenarios[] = {
		{"implicit", implicit},
		{"implicit_and_written", implicit_and_written},
		{"member", [] { member(&Grid::apply); }},
		{"method", [] { member(&Grid::call); }},
		{"pair", pair},
		{"array_reduction", array_reduction},
		{"always", always},
		{"data_in_loop", data_in_loop},
		{"copies_array", copies_array},
		{"threads", threads},
		{"reduction", reduction},
		{"maps_array", [] { whole_array(false); }},
		{"updates_array", [] { whole_array(true); }},
		{"timed", [] { timed(STEPS, false); }},
		{"timed_once", [] { timed(1, false); }},
		{"timed_erratic", [] { timed(STEPS, true); }},
		{"silent", [] { may_print(false); }},
		{"prints", [] { may_print(true); }},
		{"long_kernels", long_kernels},
		{"uploads", uploads},
		{"outage", outage},
		{"routines", routines},
	};

	for (const auto &scenario : scenarios)
		if (strcmp(scenario.name, argv[1]) == 0) {
			scenario.run();
			return 0;
		}
	return 2;
}
