/* Kernels that print in different ways, and kernels that only seem to. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

static long cell = 5;

__attribute__((noinline)) static void say(long number)
{
	printf("%ld\n", number);
}

#ifdef INDIRECT
void announce(long number)
{
	say(number);
}
#pragma omp declare target to(announce) indirect
#endif

static void loud_directly(void)
{
#pragma omp target
	printf("hello\n");
}

static void loud_through_a_call(void)
{
#pragma omp target
	say(cell);
}

static void loud_in_parallel(void)
{
#pragma omp target teams
#pragma omp parallel
	printf("%ld\n", cell);
}

static void loud_beside_an_assertion(void)
{
#pragma omp target
	{
		assert(cell > 0);
		printf("fine\n");
	}
}

static void quiet_assertion(void)
{
#pragma omp target
	assert(cell > 0);
}

static void quiet_loop(void)
{
#pragma omp target teams distribute parallel for reduction(+ : cell)
	for (int i = 0; i < 100; i++)
		cell += i;
}

int main(void)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	quiet_assertion();
	quiet_loop();
	puts("before");
	loud_directly();
	puts("after");
	loud_through_a_call();
	loud_in_parallel();
	loud_beside_an_assertion();
}
