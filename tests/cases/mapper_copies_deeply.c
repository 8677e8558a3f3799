// Default and named mappers carry what a struct points to, in maps and in updates.
// stock: fails
#include <assert.h>

struct vector {
	int length;
	int *cells;
};

#pragma omp declare mapper(struct vector v) map(v, v.cells[0 : v.length])
#pragma omp declare mapper(head : struct vector v) map(v, v.cells[0 : 1])

static void in_maps(void)
{
	int first[3] = {1, 2, 3}, second[2] = {4, 5};
	struct vector one = {3, first}, other = {2, second};

#pragma omp target map(tofrom : one) map(mapper(head), tofrom : other)
	other.cells[0] = one.cells[2] *= 10;
	assert(first[2] == 30 && second[0] == 30 && one.cells == first);
}

static void in_updates(void)
{
	int cells[2] = {1, 2};
	struct vector vector = {2, cells};

#pragma omp target data map(to : vector)
	{
		cells[0] = 7;
#pragma omp target update to(vector)
#pragma omp target
		vector.cells[1] = vector.cells[0] + 1;
		assert(cells[1] == 2);
#pragma omp target update from(vector)
		assert(cells[1] == 8 && vector.cells == cells);
	}
}

int main(void)
{
	in_maps();
	in_updates();
	return 0;
}
