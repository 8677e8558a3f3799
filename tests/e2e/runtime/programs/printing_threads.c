// Several threads launch kernels on two devices, and in each kernel several threads print.
#include <omp.h>
#include <stdio.h>

int main(void)
{
#pragma omp parallel for num_threads(4)
	for (int kernel = 0; kernel < 24; kernel++) {
#pragma omp target parallel for num_threads(4) device(kernel % 2)
		for (int line = 0; line < 40; line++)
			printf("%d %d\n", kernel, line);
	}
	return 0;
}
