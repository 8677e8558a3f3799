// What `nowait` regions bring back is there after a taskwait, a taskgroup or a barrier.
// threaded: yes
#include <assert.h>

enum {
	REGIONS = 24
};

static void add_later(int *cells, int amount)
{
	for (int i = 0; i < REGIONS; i++) {
#pragma omp target map(tofrom : cells[i : 1]) nowait
		cells[i] += amount * i;
	}
}

static void verify(const int *cells, int amount)
{
	for (int i = 0; i < REGIONS; i++)
		assert(cells[i] == amount * i);
}

int main(void)
{
	int cells[REGIONS] = {0};

	add_later(cells, 1);
#pragma omp taskwait
	verify(cells, 1);

#pragma omp taskgroup
	add_later(cells, 10);
	verify(cells, 11);

#pragma omp parallel num_threads(2)
	{
#pragma omp single
		add_later(cells, 100);
		verify(cells, 111);
	}
	return 0;
}
