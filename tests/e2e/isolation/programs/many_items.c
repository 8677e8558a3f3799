// `many_items COUNT` maps a construct of at least that many items.
#include <assert.h>
#include <stdlib.h>

struct cell {
	int *value;
};

#pragma omp declare mapper(struct cell cell) map(cell, cell.value[0 : 1])

int main(int argc, char **argv)
{
	int count = atoi(argv[argc - 1]), *values = calloc(count, sizeof(*values));
	struct cell *cells = calloc(count, sizeof(*cells));

	assert(count > 0);
	for (int i = 0; i < count; i++)
		cells[i].value = &values[i];
#pragma omp target map(cells[0 : count])
	*cells[count - 1].value = 1;
	count = values[count - 1];
	free(cells);
	free(values);
	return count != 1;
}
