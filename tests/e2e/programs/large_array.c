// Sends an array of as many bytes as asked there and back, then lets the test read peak memory use.
#include "tests/e2e/programs/scenario.h"

#include <stdlib.h>

void round_trip(void)
{
	size_t count = strtoul(argument, NULL, 10) / sizeof(size_t);
	size_t *cells = malloc(count * sizeof(size_t));

	assert(cells);
	for (size_t i = 0; i < count; i++)
		cells[i] = i;
#pragma omp target teams distribute parallel for map(tofrom : cells[0 : count])
	for (size_t i = 0; i < count; i++)
		cells[i] = ~cells[i];
	for (size_t i = 0; i < count; i++)
		assert(cells[i] == ~i);
	pause_for_test();
	free(cells);
}
