// An integer that a region captures keeps its value, even when that value is the address of an
// `indirect` function. Here the address serves as a key.
#include <assert.h>
#include <omp.h>
#include <stdint.h>

int halve(int value)
{
	return value / 2;
}
#pragma omp declare target to(halve) indirect

int main(void)
{
	uintptr_t key = (uintptr_t)halve, named = key, seen[2] = {0};

#pragma omp target firstprivate(named) map(from : seen)
	{
		seen[0] = omp_is_initial_device() ? 0 : key;
		seen[1] = named;
	}
	assert(seen[0] == key && seen[1] == key);
	return 0;
}
