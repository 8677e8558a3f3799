// A strided `target update` moves exactly the selected elements of a matrix,
// in both directions, and leaves the gaps between them alone.
// stock: fails
#include <assert.h>
#include <omp.h>

enum {
	ROWS = 6,
	COLS = 10
};

int main(void)
{
	int m[ROWS][COLS] = {{0}}, seen[ROWS][COLS], on_host = 1;
#pragma omp target data map(to : m)
	{
		for (int r = 0; r < ROWS; r++)
			for (int c = 0; c < COLS; c++)
				m[r][c] = 100 + r * COLS + c;
#pragma omp target update to(m[0 : 3 : 2][0 : 4 : 3])

#pragma omp target map(from : seen, on_host)
		{
			on_host = omp_is_initial_device();
			for (int r = 0; r < ROWS; r++)
				for (int c = 0; c < COLS; c++) {
					seen[r][c] = m[r][c];
					m[r][c] = -(100 + r * COLS + c);
				}
		}
#pragma omp target update from(m[1 : 4][0 : 2 : 5])
	}
	assert(!on_host);

	for (int r = 0; r < ROWS; r++)
		for (int c = 0; c < COLS; c++) {
			int value = 100 + r * COLS + c;
			int sent = r % 2 == 0 && c % 3 == 0;
			int fetched = r >= 1 && r <= 4 && c % 5 == 0;
			assert(seen[r][c] == (sent ? value : 0));
			assert(m[r][c] == (fetched ? -value : value));
		}
	return 0;
}
