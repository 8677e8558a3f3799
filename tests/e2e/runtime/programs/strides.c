// Strided updates that clang describes incompletely. Each prints the cells that came back.
#include "tests/e2e/programs/scenario.h"

enum {
	ROWS = 6,
	COLUMNS = 4
};

static struct {
	int tag;
	int cells[ROWS][COLUMNS];
} grid;

static int (*const m)[COLUMNS] = grid.cells;

static int (*rows)[COLUMNS] = grid.cells;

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

#define TEN_TIMES(text) text text text text text text text text text text
#define LONG_ONE TEN_TIMES(TEN_TIMES(0 +)) 1

#define PRAGMA(text) _Pragma(#text)
#define SCENARIO(name, ...)                                 \
	void name(void)                                     \
	{                                                   \
		int *cells = m[0], step = 2;                \
		(void)cells, (void)step;                    \
		prepare();                                  \
		PRAGMA(omp target update from(__VA_ARGS__)) \
		show();                                     \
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
SCENARIO(computed_column, rows[0:2][step:1])
SCENARIO(indexed_column, rows[0:2][step])
SCENARIO(computed_width, rows[0:2] /* spaced */ \
	[0:step])
SCENARIO(member_width, grid.cells[0:2][0:step])
SCENARIO(declared_width, rows[4:2][0:COLUMNS])
SCENARIO(open_width, rows[4:2][:])
SCENARIO(no_length, rows[0:2][1: :2])
SCENARIO(no_length_with_computed_step, rows[0:2][1: :step])
SCENARIO(lone_computed_step, cells[1:2:step])
SCENARIO(long_clause, cells[LONG_ONE:2:5])
// clang-format on

// Such a section does not show whether its starts count elements or bytes.
void single_bytes(void)
{
	unsigned char bytes[ROWS][COLUMNS] = {{0}};

#pragma omp target enter data map(alloc : bytes)
#pragma omp target map(alloc : bytes)
	for (int row = 0; row < ROWS; row++)
		for (int column = 0; column < COLUMNS; column++)
			bytes[row][column] = 100 + 10 * row + column;
#pragma omp target update from(bytes[1 : 2 : 3][1 : 2 : 2])
	for (int row = 0; row < ROWS; row++)
		for (int column = 0; column < COLUMNS; column++)
			m[row][column] = bytes[row][column];
	show();
}
