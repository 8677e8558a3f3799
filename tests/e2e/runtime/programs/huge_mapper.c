// A mapper that gives more items than one request can describe.
struct cell {
	double *value;
};
#pragma omp declare mapper(struct cell c) map(c, c.value[0 : 1])

enum {
	COUNT = 5000000
};

static struct cell cells[COUNT];
static double values[COUNT];

int main(void)
{
	for (int i = 0; i < COUNT; i++)
		cells[i].value = &values[i];
#pragma omp target enter data map(to : cells[0 : COUNT])
	return 0;
}
