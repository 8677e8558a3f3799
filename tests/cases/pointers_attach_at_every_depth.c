// A kernel follows a global pointer and a chain of member pointers into device memory, and the
// host's pointers are the same afterwards.
#include <assert.h>

struct row {
	int *cells;
};

struct sheet {
	struct row *row;
};

static int *weights;

int main(void)
{
	int cell_storage[4] = {1, 2, 3, 4}, weight_storage[4] = {0, 0, 10, 100};
	struct row row = {cell_storage};
	struct sheet sheet = {&row};

	weights = weight_storage;
#pragma omp target enter data map(to : sheet)
#pragma omp target enter data map(to : sheet.row[0 : 1])
#pragma omp target enter data map(to : sheet.row->cells[0 : 4])
#pragma omp target map(to : weights[2 : 2])
	for (int i = 2; i < 4; i++)
		sheet.row->cells[i] *= weights[i];
	assert(cell_storage[3] == 4);
#pragma omp target exit data map(from : cell_storage)
#pragma omp target update from(sheet, row)
	assert(cell_storage[2] == 30 && cell_storage[3] == 400);
	assert(sheet.row == &row && row.cells == cell_storage && weights == weight_storage);
	return 0;
}
