// A static object maps data before main. An atexit handler and then the
// object's destructor still run regions on that same device copy.
// stdout: constructor 1
// stdout: main 12
// stdout: atexit 123
// stdout: destructor 1234
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <omp.h>

static int digits;

static void append(const char *who, int digit, int expected)
{
	int on_host = 1, now = 0;
#pragma omp target map(present, alloc : digits) map(from : on_host, now)
	{
		on_host = omp_is_initial_device();
		now = digits = digits * 10 + digit;
	}
	assert(!on_host);
	assert(now == expected);
	std::printf("%s %d\n", who, now);
}

static struct Owner {
	Owner()
	{
#pragma omp target enter data map(to : digits)
		digits = -1;
		append("constructor", 1, 1);
		std::atexit([] { assert(digits == 1234); }); // Runs after ~Owner.
	}
	~Owner()
	{
		append("destructor", 4, 1234);
#pragma omp target exit data map(from : digits)
	}
} owner;

int main()
{
	std::atexit([] { append("atexit", 3, 123); });
	append("main", 2, 12);
	return 0;
}
