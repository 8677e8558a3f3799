// A `declare target` object is constructed on the device before the first kernel, and destroyed
// there at exit.
// stdout: main is over
// stdout: device: destroyed at 42
// gpu: prints from a destructor, which LLVM's device runtime does not support
#include <cassert>
#include <cstdio>
#include <omp.h>

#pragma omp begin declare target
static volatile int seed = 41;

struct Counter {
	int count;

	Counter() : count(seed)
	{
	}
	~Counter()
	{
		if (!omp_is_initial_device())
			std::printf("device: destroyed at %d\n", count);
	}
} counter;
#pragma omp end declare target

int main()
{
	int seen = 0;

#pragma omp target map(from : seen)
	seen = counter.count++;
	assert(seen == 41 && counter.count == 41);
	std::puts("main is over");
	return 0;
}
