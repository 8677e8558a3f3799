// omp_get_mapped_ptr gives the address that a kernel sees, for as long as there is one.
#include <assert.h>
#include <omp.h>

int main(void)
{
	int device = omp_get_default_device(), cells[8] = {0}, *seen = 0;

	assert(!omp_get_mapped_ptr(cells, device) && !omp_get_mapped_ptr(0, device));
	assert(omp_get_mapped_ptr(cells, omp_get_initial_device()) == cells);
#pragma omp target data map(to : cells[2 : 4])
	{
#pragma omp target map(alloc : cells[2 : 4]) map(from : seen)
		seen = &cells[5];
		assert(seen != &cells[5] && omp_get_mapped_ptr(&cells[5], device) == seen);
		assert(omp_get_mapped_ptr(&cells[2], device) == seen - 3);
		assert(!omp_get_mapped_ptr(&cells[6], device));
	}
	assert(!omp_get_mapped_ptr(&cells[5], device));
	return 0;
}
