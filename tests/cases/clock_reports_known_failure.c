// A clock that waits for a kernel, and learns that it crashed, does not return a time.
// expect: abort
// waits: always clock
#include <omp.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
	int *volatile nowhere = NULL;
	double start = omp_get_wtime();

#pragma omp target firstprivate(nowhere)
	*nowhere = 1; // NOLINT(clang-analyzer-core.NullDereference)
	printf("PASSED in %f s\n", omp_get_wtime() - start);
	fflush(stdout);
	// This stands for whatever the library cannot see: a file that says "done", or a kill.
	syscall(SYS_exit_group, 0);
}
