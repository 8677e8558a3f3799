// An allocator has given pages back with MADV_FREE, and hands them out again. They keep their old
// bytes only until Linux wants them, unless they are written. A `from` map must write them, even
// when the result equals what they seem to hold. So must it a private mapping of a file.
// env: LIBOMPTARGET_REMOTE_CACHE=on
#define _GNU_SOURCE
#include <assert.h>
#include <omp.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	COUNT = 1 << 18,
	SIZE = COUNT * sizeof(unsigned)
};

static void compute(unsigned *out)
{
#pragma omp target map(from : out[0 : COUNT])
	for (unsigned i = 0; i < COUNT; i++)
		out[i] = omp_is_initial_device() ? 0 : i * 2654435761u | 1;
}

static void check(const unsigned *result)
{
	for (unsigned i = 0; i < COUNT; i++)
		assert(result[i] == (i * 2654435761u | 1));
}

int main(void)
{
	const int access = PROT_READ | PROT_WRITE;
	unsigned *result = mmap(NULL, SIZE, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *view;
	int file = memfd_create("results", 0);

	compute(result);
	madvise(result, SIZE, MADV_FREE); // free(), and malloc() again
	compute(result);
	madvise(result, SIZE, MADV_PAGEOUT); // memory runs short
	check(result);

	assert(write(file, result, SIZE) == SIZE);
	view = mmap(NULL, SIZE, access, MAP_PRIVATE, file, 0);
	compute(view);
	assert(pwrite(file, "changed", 7, SIZE / 2) == 7);
	check(view);
	return 0;
}
