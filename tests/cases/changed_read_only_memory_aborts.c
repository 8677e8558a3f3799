// Of a mapping whose middle page is read-only, the rest comes back. A change to that page is an
// error, rather than a crash or a lost result.
// expect: abort
// stdout: the writable pages came back
// stderr: read-only memory
// stock: fails
#include <assert.h>
#include <stdio.h>
#include <sys/mman.h>

enum {
	PAGE = 4096,
	SIZE = 3 * PAGE
};

int main(void)
{
	char *bytes = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	mprotect(bytes + PAGE, PAGE, PROT_READ);
#pragma omp target map(bytes[1 : SIZE - 1])
	bytes[PAGE - 1] = bytes[SIZE - PAGE] = 1;
	assert(bytes[PAGE - 1] == 1 && bytes[SIZE - PAGE] == 1);
	puts("the writable pages came back");
#pragma omp target map(bytes[1 : SIZE - 1])
	bytes[PAGE] = 1;
	return 0;
}
