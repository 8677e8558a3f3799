// One thread keeps its lines whole with flockfile(), while another offloads.
// stdout: row 199: 199
// amd: it prints in a kernel
// threaded: yes
#include <pthread.h>
#include <stdio.h>

static _Atomic int quit;

static void *offload_until_told(void *unused)
{
	for (int count = 0; !quit;) {
#pragma omp target map(count)
		count++;
	}
	return unused;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, offload_until_told, NULL);
	for (int i = 0; i < 200; i++) {
		flockfile(stdout);
		printf("row %d: ", i);
#pragma omp target
		printf("%d\n", i);
		funlockfile(stdout);
	}
	quit = 1;
	return pthread_join(thread, NULL);
}
