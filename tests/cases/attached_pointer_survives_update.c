// Copying a whole struct in either direction moves its plain members but
// leaves an attached pointer member with the right value on each side.
#include <assert.h>
#include <omp.h>

struct series {
	int scale;
	int *values;
	int total;
};

int main(void)
{
	int storage[4] = {1, 2, 3, 4}, on_host = 1;
	struct series s = {2, storage, 0};
#pragma omp target enter data map(to : s)
#pragma omp target enter data map(to : s.values[0 : 4])
	for (int i = 0; i < 4; i++)
		storage[i] = -1; // Seen only if the device gets the host's pointer.

	s.scale = 10;
#pragma omp target update to(s)
#pragma omp target map(alloc : s) map(from : on_host)
	{
		on_host = omp_is_initial_device();
		for (int i = 0; i < 4; i++)
			s.total += s.values[i] *= s.scale;
	}
	assert(!on_host);

#pragma omp target update from(s)
	assert(s.values == storage);
	assert(s.total == 100);

	s.total = 0;
#pragma omp target exit data map(from : s.values[0 : 4])
#pragma omp target exit data map(from : s)
	assert(storage[0] == 10 && storage[3] == 40);
	assert(s.values == storage && s.total == 100);
	return 0;
}
