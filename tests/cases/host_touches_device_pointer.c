// expect: abort
// stderr: device address
// stderr: of 'x
// stock: fails
// unsanitized: a sanitizer handles the signal
// A host library is given a device pointer, as cuBLAS or a GPU-aware MPI is.
#include <stdlib.h>

__attribute__((noinline)) void vendor_scale(int n, double by, double *x)
{
	for (int i = 0; i < n; i++)
		x[i] *= by;
}

int main(void)
{
	double *x = calloc(100, sizeof(*x));
#pragma omp target data map(tofrom : x[ : 100])
#pragma omp target data use_device_ptr(x)
	vendor_scale(100, 2, x);
}
