// Threads that libomp did not start, and that come and go, each get their own results.
// devices: 2
// threaded: yes
#include <assert.h>
#include <pthread.h>

enum {
	THREADS = 16,
	ROUNDS = 20,
	WIDTH = 5000
};

static void *count_up(void *argument)
{
	int me = *(int *)argument, cells[WIDTH];

	for (int i = 0; i < WIDTH; i++)
		cells[i] = me * i;
	for (int round = 0; round < ROUNDS; round++) {
#pragma omp target map(tofrom : cells) device((me + round) % 2)
		for (int i = 0; i < WIDTH; i++)
			cells[i]++;
	}
	for (int i = 0; i < WIDTH; i++)
		assert(cells[i] == me * i + ROUNDS);
	return 0;
}

int main(void)
{
	pthread_t threads[THREADS];
	int numbers[THREADS], errors = 0;

	for (int i = 0; i < THREADS; i++) {
		numbers[i] = i;
		errors |= pthread_create(&threads[i], 0, count_up, &numbers[i]);
	}
	for (int i = 0; i < THREADS; i++)
		errors |= pthread_join(threads[i], 0);
	return errors;
}
