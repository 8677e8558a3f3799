// Strided updates that clang describes incompletely. Each prints the cells that came back.
#include "scenario.h"

enum {
	ROWS = 6,
	COLUMNS = 4
};

static struct {
	int tag;
	int cells[ROWS][COLUMNS];
} grid;

static int (*const m)[COLUMNS] = grid.cells;

static void prepare(void)
{
#pragma omp target enter data map(to : grid)
#pragma omp target map(alloc : grid)
	for (int row = 0; row < ROWS; row++)
		for (int column = 0; column < COLUMNS; column++)
			grid.cells[row][column] = 100 + 10 * row + column;
}

static void show(void)
{
	for (int row = 0; row < ROWS; row++)
		for (int column = 0; column < COLUMNS; column++)
			if (m[row][column])
				printf("%d ", m[row][column]);
}

#define PRAGMA(text) _Pragma(#text)
#define SCENARIO(name, ...)                                       \
	void name(void)                                           \
	{                                                         \
		int(*rows)[COLUMNS] = m, *cells = m[0], step = 2; \
		(void)rows, (void)cells, (void)step;              \
		prepare();                                        \
		PRAGMA(omp target update from(__VA_ARGS__))       \
		show();                                           \
	}

// clang-format off
SCENARIO(outer_step, rows[1:2:3][1:2:2])
SCENARIO(outer_start, rows[4:2][0:2:3])
SCENARIO(conditional_start, rows[(step ? 4 : 0):1])
SCENARIO(member, grid.cells[1:2:3][1:2:2])
SCENARIO(computed_step, rows[1:2:step][0:2])
SCENARIO(leading_index, rows[2][0:2:2])
SCENARIO(whole_rows, rows[1:2:4])
SCENARIO(one_dimension, cells[1:(2 * 4 - 2) / 2:5])
SCENARIO(computed_length, cells[1:step:5])
SCENARIO(computed_lengths, rows[0:step:5][1:step:2])
// clang-format on
