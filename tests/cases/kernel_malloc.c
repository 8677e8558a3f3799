// Memory from a kernel's own `malloc` is apart for each thread, and lasts until a later kernel.
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>

enum {
	BLOCKS = 256,
	WORDS = 100
};

int main(void)
{
	uintptr_t blocks[BLOCKS];
	long sum = 0;

#pragma omp target data map(alloc : blocks)
	{
#pragma omp target teams distribute parallel for
		for (int i = 0; i < BLOCKS; i++) {
			int *block = malloc(WORDS * sizeof(*block));

			for (int j = 0; block && j < WORDS; j++)
				block[j] = i;
			blocks[i] = (uintptr_t)block;
		}
#pragma omp target teams distribute parallel for reduction(+ : sum)
		for (int i = 0; i < BLOCKS; i++) {
			int *block = (int *)blocks[i];

			for (int j = 0; block && j < WORDS; j++)
				sum += block[j];
			free(block);
		}
	}
	assert(sum == (long)WORDS * BLOCKS * (BLOCKS - 1) / 2);
	return 0;
}
