// Both clauses give the address of the device copy, which kernels and copies can then use.
#include <assert.h>
#include <omp.h>

int main(void)
{
	int device = omp_get_default_device(), cells[8] = {0}, *pointer = cells, last = 0;
	int *by_pointer = 0, *by_address = 0;

#pragma omp target data map(tofrom : cells)
	{
#pragma omp target data use_device_ptr(pointer)
		{
			by_pointer = pointer;
#pragma omp target is_device_ptr(pointer)
			pointer[7] = 70;
		}
#pragma omp target data use_device_addr(cells)
		{
			by_address = cells;
#pragma omp target has_device_addr(cells)
			cells[7]++;
		}
		assert(pointer == cells && cells[7] == 0);
		assert(by_pointer != cells && by_pointer == by_address);
		omp_target_memcpy(&last, by_pointer + 7, sizeof(last), 0, 0,
				  omp_get_initial_device(), device);
		assert(last == 71);
	}
	assert(cells[7] == 71);
	return 0;
}
