// Associated memory is present, outlasts `delete`, and keeps its contents when disassociated.
#include <assert.h>
#include <omp.h>

int main(void)
{
	int device = omp_get_default_device(), cells[2] = {1, 2}, last = 0;
	int *memory = omp_target_alloc(4 * sizeof(int), device);

	assert(omp_target_associate_ptr(cells, memory, sizeof(cells), sizeof(cells), device) == 0);
	assert(omp_target_associate_ptr(cells, memory, sizeof(cells), 0, device) != 0);
	assert(omp_get_mapped_ptr(cells, device) == memory + 2);
#pragma omp target update to(cells)
#pragma omp target map(tofrom : cells)
	cells[1] += 40;
#pragma omp target exit data map(delete : cells)
	assert(cells[1] == 2 && omp_target_is_present(cells, device));

	assert(omp_target_disassociate_ptr(cells, device) == 0);
	assert(!omp_target_is_present(cells, device));
	assert(omp_target_disassociate_ptr(cells, device) != 0);
#pragma omp target is_device_ptr(memory) map(from : last)
	last = memory[3];
	assert(last == 42);
	return 0;
}
