// A `declare target link` variable is on the device only while a map puts it there.
#include <assert.h>
#include <omp.h>

int table[4] = {1, 2, 3, 4};
#pragma omp declare target link(table)

#pragma omp begin declare target
static void double_last(void)
{
	table[3] *= 2;
}
#pragma omp end declare target

int main(void)
{
	for (int round = 1; round <= 2; round++) {
		assert(!omp_target_is_present(table, omp_get_default_device()));
		table[3] = round;
#pragma omp target map(tofrom : table)
		double_last();
		assert(table[3] == 2 * round);
	}
	return 0;
}
