// A watchdog's _exit() ends a program whose kernel hangs.
// stdout: watchdog fired
// gpu: its kernel sleeps
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *watchdog(void *unused)
{
	(void)unused;
	sleep(1);
	puts("watchdog fired");
	fflush(stdout);
	_exit(0);
}

int main(void)
{
	int done[4] = {0};
	pthread_t thread;

	pthread_create(&thread, NULL, watchdog, NULL);
#pragma omp target data map(tofrom : done)
#pragma omp target
	while (!((volatile int *)done)[0])
		sleep(1);
	return 1;
}
