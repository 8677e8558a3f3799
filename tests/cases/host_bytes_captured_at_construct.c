// A construct that returns before it has run still sends the bytes as they were at the call.
#include <assert.h>

enum {
	WIDTH = 100000,
	ROUNDS = 40
};

static int staging[WIDTH];

int main(void)
{
	long total = 0;

#pragma omp target data map(tofrom : total)
	for (int round = 1; round <= ROUNDS; round++) {
		for (int i = 0; i < WIDTH; i++)
			staging[i] = round;
#pragma omp target map(to : staging) map(alloc : total)
		for (int i = 0; i < WIDTH; i++)
			total += staging[i];
	}
	assert(total == (long)WIDTH * ROUNDS * (ROUNDS + 1) / 2);
	return 0;
}
