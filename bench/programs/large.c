// large BYTES: sends an array there and back, then stays until standard input ends.
#include "bench.h"
#include "noise.h"

int main(int argc, char **argv)
{
	size_t count = argument(argc, argv, 1) / sizeof(uint64_t);
	uint64_t *words = new_noise(1, count);

	advance_noise(words, 1, count);
	check_noise(words, 2, count);
	stay();
	free(words);
	return 0;
}
