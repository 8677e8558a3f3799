// Constructs that cannot succeed.
#include "tests/e2e/programs/scenario.h"

#include <locale.h>
#include <omp.h>
#include <stdlib.h>

void absent_variable(void)
{
	double pressure[50] = {0};

#pragma omp target map(present, to : pressure[0 : 50]) // line: absent
	pressure[0] = 1;
	puts("went on");
}

void kernel_crashes(void)
{
	volatile int *volatile nowhere = NULL;

#pragma omp target is_device_ptr(nowhere) // line: crash
	*nowhere = 1;			  // NOLINT(clang-analyzer-core.NullDereference)
}

void kernel_asserts(void)
{
	int answer = 41;

#pragma omp target // line: assert
	assert(answer == 42);
}

void kernel_exits(void)
{
	int status = (int)strtol(argument, NULL, 10);

#pragma omp target // line: exit
	exit(status);
}

void memory_runs_out(void)
{
	// Never touched, so it need not exist.
	char *ocean = (char *)(1L << 32);

#pragma omp target enter data map(alloc : ocean[0 : 1L << 46]) // line: memory
}

void no_such_device(void)
{
	int value = 0;

#pragma omp target map(tofrom : value) device(7) // line: device
	value++;
}

void interop(void)
{
	omp_interop_t object = omp_interop_none;

#pragma omp interop init(targetsync : object) // line: interop
}

void copies_the_workers_memory(void)
{
	unsigned long address;
	char copy[8];

	// The C library's own data is in the worker, but is no kernel's.
#pragma omp target map(from : address)
	address = (unsigned long)localeconv();
	printf("%d\n", omp_target_memcpy(copy, (void *)address, sizeof(copy), 0, 0, 1, 0));
}

void copies_what_a_kernel_freed(void)
{
	unsigned long address;
	char copy[8];

#pragma omp target map(from : address)
	{
		void *volatile memory = malloc(64);

		address = (unsigned long)memory;
		free(memory);
	}
	printf("%d\n", omp_target_memcpy(copy, (void *)address, sizeof(copy), 0, 0, 1, 0));
}

void copies_past_a_kernels_allocation(void)
{
	unsigned long address;
	char copy[65];

#pragma omp target map(from : address)
	address = (unsigned long)malloc(64);
	printf("%d\n", omp_target_memcpy(copy, (void *)address, sizeof(copy), 0, 0, 1, 0));
}
