// Constructs without a `device` clause go where OMP_DEFAULT_DEVICE, and later the program, says.
// env: OMP_DEFAULT_DEVICE=1
// devices: 2
#include <assert.h>
#include <omp.h>

int main(void)
{
	int first = 0, second = 0;

#pragma omp target enter data map(to : first)
	assert(omp_target_is_present(&first, 1) && !omp_target_is_present(&first, 0));
#pragma omp target map(present, alloc : first)
	first++;
	omp_set_default_device(0);
#pragma omp target enter data map(to : second)
	assert(omp_target_is_present(&second, 0) && !omp_target_is_present(&second, 1));
	return 0;
}
