// stream BYTES: an upload and a download, each of bytes that the other side has never seen.
#include "bench.h"
#include "noise.h"

int main(int argc, char **argv)
{
	size_t count = argument(argc, argv, 1) / sizeof(uint64_t);
	uint64_t *words = new_noise(1, count);
	double start = start_clock();

#pragma omp target enter data map(to : words[0 : count])
	report("up", start, 1);

	advance_noise(words, 1, count);
	start = start_clock();
#pragma omp target exit data map(from : words[0 : count])
	report("down", start, 1);

	check_noise(words, 2, count);
	free(words);
	return 0;
}
