// Fails if fresh device memory has a run of Z in it, and then leaves it full of them.
#include <assert.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

int main(void)
{
	int host = omp_get_initial_device();

#pragma omp target
	;
	for (size_t size = 8; size < 20 << 20; size = size * 7 + 1) {
		char *bytes = malloc(size), *device = omp_target_alloc(size, 0);

		assert(omp_target_memcpy(bytes, device, size, 0, 0, host, 0) == 0);
		for (size_t i = 0; i + 8 <= size; i += 8)
			assert(memcmp(bytes + i, "ZZZZZZZZ", 8) != 0);
		memset(bytes, 'Z', size);
		assert(omp_target_memcpy(device, bytes, size, 0, 0, 0, host) == 0);
		free(bytes);
	}
	return 0;
}
