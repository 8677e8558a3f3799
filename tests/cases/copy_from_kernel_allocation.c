// A kernel allocates its own result, and the host fetches it by its device address.
#include <assert.h>
#include <omp.h>
int main(void)
{
	int dev = omp_get_default_device(), found[5] = {0};
	unsigned long address = 0;
#pragma omp target map(from : address) uses_allocators(omp_default_mem_alloc)
	{
		int *list = omp_alloc(sizeof found, omp_default_mem_alloc);
		for (int i = 0; i < 5; i++)
			list[i] = omp_is_initial_device() ? -1 : i * i;
		address = (unsigned long)list;
	}
	assert(!omp_target_memcpy(found, (void *)address, sizeof found, 0, 0,
				  omp_get_initial_device(), dev));
	for (int i = 0; i < 5; i++)
		assert(found[i] == i * i);
	return 0;
}
