// A forked child that never offloads leaves through exit(), running the
// runtime's exit handlers. It must not hang or harm the parent's device data.
#include <assert.h>
#include <omp.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
	int value = 5;
#pragma omp target enter data map(to : value)
	value = -1;

	for (int round = 0; round < 3; round++) {
		pid_t child = fork();
		assert(child >= 0);
		if (child == 0) {
			alarm(2); // Turns a hang at exit into a failure.
			exit(7);
		}
		int status = 0, on_host = 1;
		waitpid(child, &status, 0);
		assert(WIFEXITED(status) && WEXITSTATUS(status) == 7);

#pragma omp target map(present, alloc : value) map(from : on_host)
		{
			on_host = omp_is_initial_device();
			value *= 3;
		}
		assert(!on_host);
	}
#pragma omp target exit data map(from : value)
	assert(value == 135);
	return 0;
}
