// Kernels that crash, and host code that touches device memory.
#include "tests/e2e/programs/scenario.h"

#include <limits.h>
#include <omp.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#pragma omp begin declare target
__attribute__((noinline)) static double fetch(const volatile double *cells, long index)
{
	return cells[index]; // line: fetches
}
#pragma omp end declare target

void runs_past_the_end(void)
{
	long count = 1 << 20;
	double *field = calloc(count, sizeof(*field)), sum = 0;

#pragma omp target map(to : field[0 : count]) map(tofrom : sum)
	for (long i = 0;; i += 512)
		sum += fetch(field, i); // line: calls
}

void stores_past_a_small_array(void)
{
	double field[1000];

#pragma omp target map(from : field)
	for (long i = 0;; i++)
		((volatile double *)field)[i] = 1; // line: stores
}

void runs_past_an_allocation(void)
{
	double *memory = omp_target_alloc(8 << 20, 0), sum = 0;

#pragma omp target is_device_ptr(memory) map(tofrom : sum)
	for (long i = 0;; i += 512)
		sum += fetch(memory, i);
}

#pragma omp begin declare target
__attribute__((noinline)) static double descend(long depth)
{
	volatile double frame[100];

	frame[depth % 100] = 1;
	return depth ? descend(depth - 1) + frame[depth % 100] : 0; // line: recurses
}
#pragma omp end declare target

void overflows_a_stack(void)
{
	long thread = strtol(argument, NULL, 10);
	double sum = 0;

#pragma omp target parallel for num_threads(2) reduction(+ : sum)
	for (int i = 0; i < 2; i++)
		sum += descend(i == thread ? 1L << 40 : 0);
}

void follows_a_host_pointer(void)
{
	struct {
		double *cells;
	} grid = {calloc(10, sizeof(double))};
	double first = 0;

#pragma omp target map(to : grid) map(from : first)
	first = fetch(grid.cells, 0);
}

void host_reads_an_allocation(void)
{
	fetch(omp_target_alloc(800, 0), 3); // line: allocates
}

void host_reads_null(void)
{
	omp_target_alloc(800, 0);
	fetch(NULL, 0);
}

static void handle(int number)
{
	_exit(number);
}

void handles_it_from_the_start(void)
{
	signal(SIGSEGV, handle);
	host_reads_an_allocation();
}

void handles_it_later(void)
{
	double *memory = omp_target_alloc(800, 0);

	signal(SIGSEGV, handle);
	fetch(memory, 0);
}

void overruns_on_the_host(void)
{
	double *field = calloc(8, sizeof(*field));

#pragma omp target map(tofrom : field[0 : 8])
	field[0] = 1;
	fetch(field, 8);
}

void overflows(void)
{
	int count = INT_MAX;

#pragma omp target map(tofrom : count)
	count++; // line: overflows
}

void computes(void)
{
	int total = 0;

#pragma omp target map(tofrom : total)
	for (int i = 0; i < 3; i++) {
		int local = 40 + i;

		total += local; // line: adds
	}
	printf("total %d\n", total);
}

void overruns_by_one(void)
{
	double *field = calloc(8, sizeof(*field)), last = 0;

#pragma omp target map(to : field[0 : 8]) map(from : last)
	last = fetch(field, 16);
	free(field);
}
