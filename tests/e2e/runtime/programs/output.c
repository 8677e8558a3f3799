// Kernels that print.
#include "tests/e2e/programs/scenario.h"

#include <stdlib.h>
#include <unistd.h>
#include <wchar.h>

void both_streams(void)
{
	setvbuf(stdout, NULL, _IONBF, 0);
	for (int i = 0; i < 2; i++) {
		printf("host out %d\n", i);
#pragma omp target
		printf("device out %d\n", i);
		fprintf(stderr, "host err %d\n", i);
#pragma omp target
		dprintf(STDERR_FILENO, "device err %d\n", i);
	}
}

void flood(void)
{
	long lines = strtol(argument, NULL, 10);

#pragma omp target
	for (long i = 0; i < lines; i++)
		printf("%099ld\n", i);
	puts("end");
}

void prints_then_crashes(void)
{
#pragma omp target
	{
		puts("last line");
		__builtin_trap();
	}
}

void one_printer_among_many(void)
{
	int total = 0;

#pragma omp target data map(to : total)
	{
		for (int i = 0; i < 20; i++) {
#pragma omp target map(alloc : total)
			total++;
		}
#pragma omp target map(alloc : total)
		printf("%d\n", total);
	}
}

void wide_and_raw(void)
{
	setvbuf(stdout, NULL, _IONBF, 0);
#pragma omp target
	wprintf(L"wide %ls %d\n", L"text", 1);
	puts("host");
#pragma omp target
	assert(write(STDOUT_FILENO, "raw\n", 4) == 4);
	puts("end");
}
