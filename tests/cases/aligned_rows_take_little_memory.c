// 200,000 sections of 64 bytes of a well aligned array are 12 MiB. They must not take a gigabyte.
// gpu: it asks the C library for the device's memory use
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
	ROWS = 200000,
	ROW_SIZE = 64,
};

int main(void)
{
	char *rows = aligned_alloc(2 << 20, 14 << 20);
	long kib = 0;

	assert(rows);
	memset(rows, 1, (size_t)ROWS * ROW_SIZE);
	for (long i = 0; i < ROWS; i++) {
#pragma omp target enter data map(to : rows[i * ROW_SIZE : ROW_SIZE])
	}
#pragma omp target map(from : kib)
	{
		struct rusage usage;

		kib = getrusage(RUSAGE_SELF, &usage) ? -1 : usage.ru_maxrss;
	}
	assert(kib > 0 && kib <= 256 << 10);
	free(rows);
	return 0;
}
