// one_kernel: starts, runs a kernel and exits.
#include "bench.h"

int main(void)
{
	start_clock();
	return 0;
}
