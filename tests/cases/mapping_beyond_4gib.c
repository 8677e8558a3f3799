// Sizes and offsets in a mapping larger than 4 GiB are not cut to 32 bits.
// Only small windows are touched, so little real memory or transfer is needed.
#include <assert.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum {
	WINDOWS = 4,
	WIDTH = 64
};

int main(void)
{
	const size_t gib = (size_t)1 << 30, size = 4 * gib + 4096;
	size_t at[WINDOWS] = {128, 2 * gib - 32, 4 * gib - 32, 4 * gib + 128};
	unsigned char *bytes = malloc(size);
	int on_host = 1;
	assert(bytes);

#pragma omp target enter data map(alloc : bytes[0 : size])
	assert(omp_target_is_present(bytes + size - 1, omp_get_default_device()));
	for (int w = 0; w < WINDOWS; w++) {
		memset(bytes + at[w], 10 * (w + 1), WIDTH);
#pragma omp target update to(bytes[at[w] : WIDTH])
		memset(bytes + at[w], 0, WIDTH);
	}

#pragma omp target map(to : at) map(from : on_host)
	{
		on_host = omp_is_initial_device();
		for (int w = 0; w < WINDOWS; w++)
			for (int i = 0; i < WIDTH; i++)
				bytes[at[w] + i] += i;
	}
	assert(!on_host);

	for (int w = 0; w < WINDOWS; w++) {
#pragma omp target update from(bytes[at[w] : WIDTH])
		for (int i = 0; i < WIDTH; i++)
			assert(bytes[at[w] + i] == 10 * (w + 1) + i);
	}
#pragma omp target exit data map(delete : bytes[0 : size])
	free(bytes);
	return 0;
}
