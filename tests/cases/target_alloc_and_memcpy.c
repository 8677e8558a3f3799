// omp_target_memcpy honours both offsets between any two of host and device.
#include <assert.h>
#include <omp.h>
#include <string.h>

int main(void)
{
	int device = omp_get_default_device(), host = omp_get_initial_device(), errors = 0;
	char *first = omp_target_alloc(8, device), *second = omp_target_alloc(8, device);
	char *on_host = omp_target_alloc(8, host), text[] = "........";

	assert(first && second && on_host && !omp_target_alloc(0, device));
	errors |= omp_target_memcpy(first, "_abcdef", 6, 2, 1, device, host);
#pragma omp target is_device_ptr(first)
	first[4] = 'X';
	errors |= omp_target_memcpy(second, first, 4, 1, 3, device, device);
	errors |= omp_target_memcpy(on_host, second, 4, 0, 1, host, device);
	errors |= omp_target_memcpy(text, on_host, 4, 2, 0, host, host);
	assert(!errors && strcmp(text, "..bXde..") == 0);
	assert(omp_target_memcpy(0, text, 1, 0, 0, device, host) != 0);

	omp_target_free(first, device);
	omp_target_free(second, device);
	omp_target_free(on_host, host);
	omp_target_free(0, device);
	return 0;
}
