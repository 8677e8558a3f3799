// Attached pointers, device pointers, and memory that is new.
#include "check.h"

enum {
	N = 1000
};

struct vector {
	int size;
	double *values;
};

static void attached(void)
{
	static double values[N];
	struct vector vector = {N, values};

#pragma omp target teams distribute parallel for map(vector, vector.values[0 : N])
	for (int i = 0; i < N; i++)
		vector.values[i] = vector.size - i;
	CHECK(vector.values == values);
	for (int i = 0; i < N; i++)
		CHECK(values[i] == N - i);
}

// A later buffer is likely to be where the first was. Only the first omp_target_alloc gets new
// memory: the others get the program's own spare.
static void new_memory_is_clear(int device)
{
	for (int round = 0; round < 3; round++) {
		int *memory, seen = 0, last = 0, mapped[N];

#pragma omp target map(alloc : mapped) map(seen)
		for (int i = 0; i < N; i++) {
			// NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): under test
			seen |= mapped[i];
			mapped[i] = i + 1;
		}
		memory = omp_target_alloc(N * sizeof(int), device);

#pragma omp target is_device_ptr(memory) map(seen)
		for (int i = 0; i < N; i++) {
			seen |= round ? 0 : memory[i];
			memory[i] = i + 1;
		}
		CHECK(seen == 0);
		CHECK(omp_target_memcpy(&last, memory, sizeof(int), 0, (N - 1) * sizeof(int),
					omp_get_initial_device(), device) == 0);
		CHECK(last == N);
		omp_target_free(memory, device);
	}
}

int main(void)
{
	attached();
	new_memory_is_clear(omp_get_default_device());
	CHECK(!omp_target_alloc((size_t)1 << 50, omp_get_default_device()));
	puts("correct");
}
