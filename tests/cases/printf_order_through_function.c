// A kernel prints through a function that is neither static nor inlined. From -O1, clang calls a
// private copy of it, which has no symbol in the image.
// stdout: before
// stdout: kernel 1
// stdout: after
// amd: it prints in a kernel
#include <stdio.h>

#pragma omp declare target
__attribute__((noinline)) void report(int number)
{
	printf("kernel %d\n", number);
}
#pragma omp end declare target

int main(void)
{
	puts("before");
#pragma omp target
	report(1);
	puts("after");
	return 0;
}
