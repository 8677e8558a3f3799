#include <omp.h>

#include "triple.h"

int linked[2];
#pragma omp declare target link(linked)

#pragma omp begin declare target
int shared_total = 1;

__attribute__((noinline)) static int twist(int value)
{
	return 2 * value;
}

struct triple own_thread(struct triple given)
{
	given.first = omp_get_thread_num() + twist((int)given.third) + linked[1];
	return given;
}

void count_once(void)
{
#pragma omp critical
	shared_total++;
}
#pragma omp end declare target

long sum_in_second_file(int n)
{
	long sum = 0;

#pragma omp target teams distribute parallel for reduction(+ : sum)
	for (int i = 0; i < n; i++)
		sum += twist(i);
	return sum;
}
