// overwrite BYTES: an upload of bytes that the device has never seen, into memory that it has used.
#include "bench.h"
#include "noise.h"

int main(int argc, char **argv)
{
	size_t count = argument(argc, argv, 1) / sizeof(uint64_t);
	uint64_t *words = new_noise(1, count);

#pragma omp target enter data map(alloc : words[0 : count])
#pragma omp target teams distribute parallel for map(words[0 : count])
	for (size_t i = 0; i < count; i++)
		words[i] = 0;

	double start = start_clock();

#pragma omp target update to(words[0 : count])
	report("up", start, 1);

	advance_noise(words, 1, count);
#pragma omp target exit data map(release : words[0 : count])
	free(words);
	return 0;
}
