// Device addresses lie where the program has no memory and cannot come to have any: in a range
// that is reserved but inaccessible.
// stock: fails
#include <assert.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>

static int is_reserved(const void *address)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	uintptr_t begin, end;
	char readable;
	int found = 0;

	assert(maps);
	while (fscanf(maps, "%lx-%lx %c%*[^\n]", &begin, &end, &readable) == 3)
		found |= readable == '-' && begin <= (uintptr_t)address && (uintptr_t)address < end;
	fclose(maps);
	return found;
}

int main(void)
{
	int device = omp_get_default_device();

	assert(!is_reserved(&device));
	for (size_t size = 1; size <= 1 << 26; size *= 4) {
		char *memory = omp_target_alloc(size, device);

		assert(memory && is_reserved(memory) && is_reserved(memory + size - 1));
		omp_target_free(memory, device);
	}
	return 0;
}
