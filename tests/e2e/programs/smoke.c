// What a program from any compiler must get right: arguments of each sort, each in its place.
#include <omp.h>
#include <stdio.h>

int bias = 1000;
#pragma omp declare target to(bias)

int main(void)
{
	int count = 4, cells[4] = {1, 2, 3, 4}, *pointer = cells, on_host = 1;
	double scale = 0.5, sum = 0;
	struct {
		short low, high;
	} limits = {10, 20};

#pragma omp target data map(tofrom : pointer[0 : 4])
	{
#pragma omp target map(from : on_host) firstprivate(limits) nowait
		{
			on_host = omp_is_initial_device();
			pointer[0] = limits.low + limits.high + bias;
		}
#pragma omp taskwait
#pragma omp target teams distribute parallel for reduction(+ : sum) map(tofrom : sum)
		for (int i = 0; i < count; i++)
			sum += scale * pointer[i];
	}
	printf("%s %d %.1f\n", on_host ? "host" : "device", cells[0], sum);
	return 0;
}
