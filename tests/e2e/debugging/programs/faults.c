// Kernels that crash, and host code that touches device memory.
#include "tests/e2e/programs/scenario.h"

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
