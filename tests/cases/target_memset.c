// omp_target_memset fills just the bytes that it is given, on the device and on the host.
#include <assert.h>
#include <omp.h>
#include <string.h>

int main(void)
{
	int device = omp_get_default_device();
	char text[] = "abcdef";

#pragma omp target data map(tofrom : text)
	{
		char *copy = omp_get_mapped_ptr(text, device);

		assert(omp_target_memset(copy + 1, '-', 3, device) == copy + 1);
		assert(text[1] == 'b');
	}
	omp_target_memset(text + 5, '+', 1, omp_get_initial_device());
	assert(strcmp(text, "a---e+") == 0);
	return 0;
}
