// A program steps until a signal, as from Ctrl-C or Slurm's --signal, and then checkpoints. After
// one second it must not have queued minutes of kernels.
// stdout: prompt
// gpu: its kernel sleeps
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum {
	STEP_MICROSECONDS = 10000,
	FIVE_SECONDS_OF_STEPS = 500
};

static volatile sig_atomic_t stop;

static void on_signal(int number)
{
	stop = number;
}

int main(void)
{
	long state[1] = {0}, steps = 0;

	signal(SIGALRM, on_signal);
#pragma omp target enter data map(to : state)
	for (alarm(1); !stop; steps++) {
#pragma omp target
		{
			usleep(STEP_MICROSECONDS);
			state[0]++;
		}
	}
	assert(steps < FIVE_SECONDS_OF_STEPS);
#pragma omp target exit data map(from : state)
	assert(state[0] == steps);
	puts("prompt");
	return 0;
}
