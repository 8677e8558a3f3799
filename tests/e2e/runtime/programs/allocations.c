// Uses of omp_target_alloc.
#include "tests/e2e/programs/scenario.h"

#include <omp.h>
#include <stdlib.h>

#define MIB (1L << 20)

static void fill_and_check(long *memory, long count, long mark)
{
	long wrong = 0;

#pragma omp target is_device_ptr(memory)
	for (long i = 0; i < count; i++)
		memory[i] = mark;
#pragma omp target is_device_ptr(memory) map(tofrom : wrong)
	for (long i = 0; i < count; i++)
		wrong += memory[i] != mark;
	assert(!wrong);
}

// Each step has a temporary whose size varies by up to `argument` words.
void temporaries(void)
{
	long spread = strtol(argument, NULL, 10) + 1;

	for (long step = 0; step < 100; step++) {
		long count = 100000 - step * 7919 % spread;
		long *memory = omp_target_alloc(count * sizeof(long), 0);

		fill_and_check(memory, count, step);
		omp_target_free(memory, 0);
	}
}

void many_small_ones(void)
{
	long *memory[100] = {0}, first;

	for (long i = 0; i < 100; i++) {
		memory[i] = omp_target_alloc((i + 1) * 1000, 0);
		omp_target_memcpy(memory[i], &i, sizeof(i), 0, 0, 0, 1);
	}
	for (long i = 0; i < 100; i++) {
		omp_target_memcpy(&first, memory[i], sizeof(first), 0, 0, 1, 0);
		assert(first == i);
	}
}

static void leave_spares(void)
{
	void *memory[8];

	for (int i = 0; i < 8; i++) {
		memory[i] = omp_target_alloc(MIB / 4, 0);
		assert(memory[i]);
	}
	for (int i = 0; i < 8; i++)
		omp_target_free(memory[i], 0);
}

// The device has room for exactly `argument` MiB.
void takes_all(void)
{
	long all = strtol(argument, NULL, 10) * MIB;
	char *host = malloc(all);
	void *memory;

	leave_spares();
#pragma omp target data map(alloc : host[0 : all])
	assert(!omp_target_alloc(MIB / 4, 0));
	leave_spares();
	memory = omp_target_alloc(all, 0);
	assert(memory && !omp_target_alloc(1, 0));
	omp_target_free(memory, 0);
	assert(!omp_target_alloc(all + 1, 0));
	free(host);
}

// Others hold all of the device but `argument` MiB.
void allocates_the_rest(void)
{
	long all = strtol(argument, NULL, 10) * MIB;

	leave_spares();
	assert(omp_target_alloc(all - 2 * MIB, 0));
	assert(!omp_target_alloc(2 * MIB + 1, 0));
}

void maps_the_rest(void)
{
	long rest = strtol(argument, NULL, 10) * MIB - 6 * MIB;
	char *host = malloc(rest);

	assert(omp_target_alloc(4 * MIB, 0));
#pragma omp target enter data map(alloc : host[0 : rest])
	free(host);
}

void uses_freed_memory(void)
{
	char *memory = omp_target_alloc(100, 0), byte;

	omp_target_free(memory, 0);
	omp_target_memcpy(&byte, memory, 1, 0, 0, 1, 0);
}

void frees_twice(void)
{
	char *memory = omp_target_alloc(100, 0);

	omp_target_free(memory, 0);
	omp_target_free(memory, 0);
	fill_and_check(NULL, 0, 0);
}

void overruns_reused_memory(void)
{
	char bytes[100];

	omp_target_free(omp_target_alloc(100, 0), 0);
	omp_target_memcpy(bytes, omp_target_alloc(99, 0), 100, 0, 0, 1, 0);
}

void threads(void)
{
#pragma omp parallel for num_threads(4)
	for (long i = 0; i < 400; i++) {
		long count = 1 + i * 7919 % 50000;
		long *memory = omp_target_alloc(count * sizeof(long), 0);

		fill_and_check(memory, count, i);
		omp_target_free(memory, 0);
	}
}
