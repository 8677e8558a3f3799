// No device address that the program can see lies in memory of its own, then or later.
// stock: fails
#include <assert.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>

static int is_accessible(const void *address)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	uintptr_t begin, end;
	char readable;
	int found = 0;

	assert(maps);
	while (fscanf(maps, "%lx-%lx %c%*[^\n]", &begin, &end, &readable) == 3)
		found |= readable == 'r' && begin <= (uintptr_t)address && (uintptr_t)address < end;
	fclose(maps);
	return found;
}

int main(void)
{
	int device = omp_get_default_device();

	assert(is_accessible(&device));
	for (size_t size = 1; size <= 1 << 26; size *= 4) {
		char *memory = omp_target_alloc(size, device);

		assert(memory && !is_accessible(memory) && !is_accessible(memory + size - 1));
		omp_target_free(memory, device);
	}
	return 0;
}
