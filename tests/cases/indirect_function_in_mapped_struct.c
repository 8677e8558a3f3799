// A mapped struct holds the host address of an `indirect` function; a kernel that calls through it
// reaches the device's version (OpenMP 5.1, 2.14.7).
#include <assert.h>
#include <omp.h>
int square(int x)
{
	return x * x;
}
int negate(int x)
{
	return -x;
}
#pragma omp declare target to(square, negate) indirect
struct rule {
	int (*apply)(int);
	int operand;
};
int main(int argc, char **argv)
{
	struct rule rules[2] = {{square, 6 + argc}, {negate, 3}};
	int total = 0;

	assert(argc == 1 && argv[0]);
#pragma omp target map(to : rules) map(tofrom : total)
	for (int i = 0; i <= argc; i++)
		total += rules[i].apply(rules[i].operand);
	assert(total == 46);
	return 0;
}
