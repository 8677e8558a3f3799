// omp_target_is_accessible admits that a remote device cannot reach the program's memory.
// stock: fails
#include <assert.h>
#include <omp.h>

// clang 19 declares it, but its libomptarget has no definition to link against.
#pragma weak omp_target_is_accessible

int main(void)
{
	int value = 0;

	assert(!omp_target_is_accessible(&value, sizeof(value), omp_get_default_device()));
	assert(omp_target_is_accessible(&value, sizeof(value), omp_get_initial_device()));
	return 0;
}
