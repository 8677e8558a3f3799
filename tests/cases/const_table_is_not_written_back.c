// A const table lives in read-only memory. A region that uses it maps it implicitly, and nothing
// may be stored into it afterwards.
// stock: fails
#include <assert.h>
#include <omp.h>

static const double weights[6] = {1, 4, 6, 4, 1, 0};

int main(int argc, char **argv)
{
	int on_host = 1, count = 4 + argc;
	double total = 0;

	(void)argv;
#pragma omp target map(tofrom : total) map(from : on_host)
	{
		on_host = omp_is_initial_device();
		for (int i = 0; i < count; i++)
			total += weights[i];
	}
	assert(!on_host && total == 16);
	return 0;
}
