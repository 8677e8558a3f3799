// A device copy is aligned like its variable, even if only a member of it is mapped.
// stock: fails
#include <assert.h>
#include <stdint.h>

int main(void)
{
	_Alignas(4096) char page[100] = {0};
	struct {
		_Alignas(256) char first;
		char second;
	} pair = {0};
	uintptr_t page_at = 1, second_at = 0;

#pragma omp target map(to : page, pair.second) map(from : page_at, second_at)
	{
		page_at = (uintptr_t)page;
		second_at = (uintptr_t)&pair.second;
	}
	assert(page_at % 4096 == 0 && second_at % 256 == 1);
	return 0;
}
