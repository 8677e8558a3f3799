// A map of data that is already present copies nothing, unless it says `always`.
#include <assert.h>

int main(void)
{
	int value = 1, seen = 0;

#pragma omp target data map(to : value)
	{
		value = 2;
#pragma omp target map(tofrom : value) map(from : seen)
		seen = value++;
		assert(seen == 1 && value == 2);

		value = 30;
#pragma omp target map(always, to : value) map(from : seen)
		seen = value++;
		assert(seen == 30 && value == 30);

#pragma omp target map(always, from : value)
		value++;
		assert(value == 32);
	}
	return 0;
}
