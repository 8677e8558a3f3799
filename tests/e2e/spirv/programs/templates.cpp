// C++: a kernel in a template, with a lambda.
#include <vector>

#include "check.h"

template <typename T> T total(const std::vector<T> &numbers)
{
	const T *values = numbers.data();
	size_t count = numbers.size();
	T sum = 0;
	auto twice = [](T value) { return 2 * value; };

#pragma omp target teams distribute parallel for map(to : values[0 : count]) reduction(+ : sum)
	for (size_t i = 0; i < count; i++)
		sum += twice(values[i]);
	return sum;
}

#ifdef CONSTRUCTOR
#pragma omp begin declare target
struct late {
	int value;
	late() : value(omp_get_num_teams())
	{
	}
} object;
#pragma omp end declare target
#endif

int main()
{
	CHECK(total(std::vector<long>(1000, 3)) == 6000);
	puts("correct");
}
