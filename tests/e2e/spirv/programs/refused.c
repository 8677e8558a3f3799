// A kernel for each thing that a SPIR-V device cannot do. A macro selects it.
#include <assert.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#pragma omp begin declare target
__attribute__((noinline)) static int twice(int value)
{
	return 2 * value;
}

__attribute__((noinline)) static int thrice(int value)
{
	return 3 * value;
}
#pragma omp end declare target

int main(int argc, char **argv)
{
	char format[] = "%d\n";
	int value = argc;

	(void)argv;
#pragma omp target parallel map(value, format)
	{
#if defined TASK
#pragma omp task shared(value)
		value++;
#elif defined ORDERED
#pragma omp for ordered
		for (int i = 0; i < 10; i++)
#pragma omp ordered
			value += i;
#elif defined ALLOCATION
		printf("%p\n", malloc(4));
#elif defined ASSERTION
		assert(value == 1);
#elif defined LIBRARY
		value = rand();
#elif defined POINTER
		int (*volatile function)(int) = value ? twice : thrice;
		value = function(value);
#elif defined FORMAT
		printf(format, value);
#elif defined WIDTH
		printf("%*d\n", value, value);
#elif defined CARRY
		// PoCL 7.1 lacks the instruction for this.
		unsigned sum;
		value = __builtin_add_overflow((unsigned)value, (unsigned)argc, &sum) + (int)sum;
#else
		value = twice(thrice(value));
#endif
	}
	return 0;
}
