/* A kernel of each mode, a reduction, variables and indirect functions. */

#pragma omp declare target
long bias = 3;
#pragma omp end declare target

/* Its section puts it after the other, so that the call table needs sorting. */
__attribute__((section("late"))) static long twice(long x)
{
	return 2 * x;
}

static long thrice(long x)
{
	return 3 * x;
}
#pragma omp declare target to(twice, thrice) indirect

int main(int argc, char **argv)
{
	static long numbers[1000] = {11, 12};
	long (*function)(long) = argc > 1 ? twice : thrice;
	long count = 1000, mark = 0x1234;
	double sum = 0.5;
	long largest = 7;

	(void)argv;
	bias = 42;
#pragma omp target update to(bias)

#pragma omp target teams distribute parallel for map(numbers)
	for (long i = 0; i < count; i++)
		numbers[i] += mark + bias;

#pragma omp target teams distribute parallel for reduction(+ : sum) reduction(max : largest)
	for (long i = 0; i < count; i++) {
		sum += (double)numbers[i];
		largest = numbers[i] > largest ? numbers[i] : largest;
	}

#pragma omp target teams distribute map(numbers)
	for (long i = 0; i < count; i++)
		numbers[i] = twice(numbers[i]);

#pragma omp target map(numbers)
	numbers[0] = thrice(mark);

#pragma omp target teams ompx_bare num_teams(3) thread_limit(96) map(numbers)
	numbers[1] = mark;

	return function(0) != 0;
}
