// Code that a team runs alone, around parallel regions that share its variables.
#include "check.h"

enum {
	ROWS = 40,
	COLUMNS = 300
};

static long sums[ROWS];

int main(void)
{
	int teams = 0, levels = 0;

#pragma omp target teams distribute num_teams(8) map(sums, teams, levels)
	for (int row = 0; row < ROWS; row++) {
		long squares[COLUMNS], sum = row;

#pragma omp parallel for
		for (long column = 0; column < COLUMNS; column++)
			squares[column] = column * column;
#pragma omp parallel for reduction(+ : sum)
		for (int column = 0; column < COLUMNS; column++) {
			sum += squares[column];
			if (row == 0 && column == 0)
				teams = omp_get_num_teams(), levels = omp_get_level();
		}
		sums[row] = sum;
	}
	CHECK(teams == 8 && levels == 1);
	for (int row = 0; row < ROWS; row++)
		CHECK(sums[row] == row + (COLUMNS - 1L) * COLUMNS * (2 * COLUMNS - 1) / 6);
	puts("correct");
}
