// A program checkpoints from a forked child. The child may get the device's data, as from stock's
// CPU device, or fail, as on a GPU. It must not carry on with stale data.
// stdout: no stale data
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	STALE = 3
};

int main(void)
{
	int state[4] = {1}, status;

#pragma omp target enter data map(to : state)
#pragma omp target
	state[0] = 7;
	if (fork() == 0) {
#pragma omp target update from(state)
		_exit(state[0] == 7 ? 0 : STALE);
	}
	wait(&status);
	puts(WIFEXITED(status) && WEXITSTATUS(status) == STALE ? "stale data" : "no stale data");
	return 0;
}
