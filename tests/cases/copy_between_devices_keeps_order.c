// A copy between devices comes after earlier kernels and before later ones, on both sides.
// devices: 2
// threaded: yes
#include <assert.h>
#include <omp.h>

enum {
	COUNT = 300000,
	HOPS = 12
};

int main(void)
{
	int *memory[2], errors = 0, right = 0;

	for (int device = 0; device < 2; device++)
		memory[device] = omp_target_alloc(COUNT * sizeof(int), device);
	for (int hop = 0; hop < HOPS; hop++) {
		int from = hop % 2, to = !from, *cells = memory[from];

#pragma omp target is_device_ptr(cells) device(from)
		for (int i = 0; i < COUNT; i++)
			cells[i] = hop ? cells[i] + 1 : i;
		errors |= omp_target_memcpy(memory[to], cells, COUNT * sizeof(int), 0, 0, to, from);
#pragma omp target is_device_ptr(cells) device(from)
		cells[COUNT - 1] = -1;
	}
	int *cells = memory[HOPS % 2];
#pragma omp target is_device_ptr(cells) device(HOPS % 2) map(tofrom : right)
	for (int i = 0; i < COUNT; i++)
		right += cells[i] == i + HOPS - 1;
	assert(!errors && right == COUNT);
	return 0;
}
