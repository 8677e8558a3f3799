// Linked with --wrap=__tgt_target_kernel, this launches as a compiler from the future might.
#include <stdint.h>
#include <stdlib.h>

static uint32_t version;

int __real___tgt_target_kernel(void *, int64_t, int32_t, int32_t, void *, uint32_t *);

int __wrap___tgt_target_kernel(void *location, int64_t device, int32_t teams, int32_t threads,
			       void *key, uint32_t *arguments)
{
	arguments[0] = version; // The struct opens with its version.
	return __real___tgt_target_kernel(location, device, teams, threads, key, arguments);
}

int main(int argc, char **argv)
{
	int failed = 1;

	version = (uint32_t)strtoul(argv[argc - 1], NULL, 10);
#pragma omp target map(from : failed)
	failed = 0;
	return failed;
}
