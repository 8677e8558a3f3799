// A stack request beyond the device's limit is capped, with a message, and the program still runs.
// env: LIBOMPTARGET_STACK_SIZE=1099511627776
// stderr: Scratch memory size will be set to
// stock: fails
#include <omp.h>

static int triangle(int n)
{
	return n == 0 ? 0 : n + triangle(n - 1);
}

int main(int argc, char **argv __attribute__((unused)))
{
	int total = 0;
#pragma omp target map(from : total)
	total = omp_is_initial_device() ? -1 : triangle(100 * argc);
	return total != 5050;
}
