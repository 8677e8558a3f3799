// Device printf output reaches the program's stdout in program order with
// unflushed host output, including from a last region that returns no data.
// stdout: host: start
// stdout: device: step 1 total 1.50
// stdout: host: after step 1
// stdout: device: step 2 total 4.50
// stdout: host: after step 2
// stdout: device: done 4294967296
// amd: it prints in a kernel
#include <assert.h>
#include <omp.h>
#include <stdio.h>

int main(void)
{
	double total = 0;
	printf("host: start\n");
	for (int step = 1; step <= 2; step++) {
		int on_host = 1;
#pragma omp target map(tofrom : total) map(from : on_host)
		{
			on_host = omp_is_initial_device();
			total += 1.5 * step;
			printf("device: step %d total %.2f\n", step, total);
		}
		assert(!on_host);
		printf("host: after step %d\n", step);
	}
	assert(total == 4.5);

	long long wide = 1LL << 32;
#pragma omp target
	printf("device: %s %lld\n", "done", wide);
	return 0;
}
