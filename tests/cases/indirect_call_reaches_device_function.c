// A host pointer to an `indirect` function calls the device's version of it in a kernel.
// stock: fails
#include <assert.h>
#include <omp.h>

int twice_on_device(int value)
{
	return omp_is_initial_device() ? -1 : 2 * value;
}
#pragma omp declare target to(twice_on_device) indirect

int main(void)
{
	int (*volatile chosen)(int) = twice_on_device;
	int (*function)(int) = chosen, result = 0;

#pragma omp target firstprivate(function) map(from : result)
	result = function(21);
	assert(result == 42 && function(21) == -1);
	return 0;
}
