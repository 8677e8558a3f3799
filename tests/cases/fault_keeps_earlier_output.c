// A kernel's fault ends the program, after what that kernel had printed. NVIDIA does not promise
// to keep that text, so where only the second line is missing, its driver may have dropped it.
// expect: abort
// stdout: the device works
// stdout: before the fault
// amd: it prints in a kernel
// stock: fails
#include <stdint.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	uintptr_t nowhere = 0;

	(void)argv;
#pragma omp target map(nowhere)
	nowhere += 8 * argc;
	puts(nowhere == 8 ? "the device works" : "the device is wrong");
#pragma omp target
	{
		printf("before the fault\n");
		*(volatile int *)nowhere = 1;
	}
	return 0;
}
