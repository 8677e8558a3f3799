// Device addresses lie far from any memory of the program's, so neither passes for the other.
// stock: fails
#include <assert.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>

// A sanitizer reserves such ranges, and makes them inaccessible.
static int is_near_host_memory(const void *pointer)
{
	const uintptr_t address = (uintptr_t)pointer, near = 1UL << 36;
	FILE *maps = fopen("/proc/self/maps", "r");
	uintptr_t begin, end;
	char readable;
	int found = 0;

	assert(maps);
	while (fscanf(maps, "%lx-%lx %c%*[^\n]", &begin, &end, &readable) == 3)
		found |= readable == 'r' && begin <= address + near && address < end + near;
	fclose(maps);
	return found;
}

int main(void)
{
	int device = omp_get_default_device();

	assert(is_near_host_memory(&device));
	for (size_t size = 1; size <= 1 << 26; size *= 4) {
		char *memory = omp_target_alloc(size, device);

		assert(memory && !is_near_host_memory(memory));
		omp_target_free(memory, device);
	}
	return 0;
}
