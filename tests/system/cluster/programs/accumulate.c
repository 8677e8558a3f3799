// For each line of input, adds to an array that stays on each device, and prints the totals. So it
// can be stopped at any point, and shows afterwards whether the devices kept their data.
#include <assert.h>
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

enum {
	CELLS = 1000
};

static long cells[CELLS];

static void add_one(int device)
{
	char node[64] = "";
	long total = 0;

#pragma omp target device(device) map(tofrom : total, node) map(present, alloc : cells)
	{
		assert(!omp_is_initial_device());
		gethostname(node, sizeof(node) - 1);
		for (int i = 0; i < CELLS; i++)
			total += ++cells[i];
	}
	printf("%ld on %s\n", total, node);
	fflush(stdout);
}

int main(void)
{
	char line[64];

	for (int device = 0; device < omp_get_num_devices(); device++) {
#pragma omp target enter data device(device) map(to : cells)
	}
	do
		for (int device = 0; device < omp_get_num_devices(); device++)
			add_one(device);
	while (fgets(line, sizeof(line), stdin));
	return 0;
}
