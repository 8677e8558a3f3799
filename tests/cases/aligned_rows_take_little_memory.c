// Small sections of a well aligned array take about as much device memory as those of any other.
// They must not each be padded by the array's alignment, which would take ten times as much.
// gpu: it asks the C library for the device's memory use
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
	ROWS = 3000,
	ROW_SIZE = 64,
	ALIGNMENT = 2 << 20,
	SLACK_KIB = 4096,
};

static long peak_kib_on_device(void)
{
	long kib = 0;

#pragma omp target map(from : kib)
	{
		struct rusage usage;

		kib = getrusage(RUSAGE_SELF, &usage) ? -1 : usage.ru_maxrss;
	}
	assert(kib > 0);
	return kib;
}

static long kib_to_map(char *rows)
{
	long before = peak_kib_on_device();

	memset(rows, 1, (size_t)ROWS * ROW_SIZE);
	for (long i = 0; i < ROWS; i++) {
#pragma omp target enter data map(to : rows[i * ROW_SIZE : ROW_SIZE])
	}
	return peak_kib_on_device() - before;
}

int main(void)
{
	char *memory = aligned_alloc(ALIGNMENT, ALIGNMENT);

	assert(memory);
	long ordinary = kib_to_map(memory + ALIGNMENT / 2 + ROW_SIZE);
	long aligned = kib_to_map(memory);

	assert(aligned <= 2 * ordinary + SLACK_KIB);
	free(memory);
	return 0;
}
