#include "check.h"

enum {
	N = 1000
};

#pragma omp begin declare target
int counter = 5, table[N], primes[] = {2, 3, 5};
const double scale = 1.5;
#pragma omp end declare target

long linked[4];
#pragma omp declare target link(linked)

int main(void)
{
	double product = 0;

	counter = 99;
#pragma omp target map(from : product)
	product = scale * counter++ * primes[1];
	CHECK(product == 22.5 && counter == 99);
#pragma omp target update from(counter)
	CHECK(counter == 6);

	for (int i = 0; i < N; i++)
		table[i] = i;
	linked[3] = 7;
#pragma omp target update to(table[1 : N - 2])
#pragma omp target teams distribute parallel for map(linked)
	for (int i = 0; i < N; i++)
		table[i] += (int)linked[3];
#pragma omp target update from(table)
	CHECK(table[0] == 7 && table[N - 1] == 7);
	for (int i = 1; i < N - 1; i++)
		CHECK(table[i] == i + 7);
	puts("correct");
}
