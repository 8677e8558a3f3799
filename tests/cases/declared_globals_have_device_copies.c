// A `declare target` variable starts from its initialiser, is always present, and moves only when
// it is updated.
#include <assert.h>
#include <omp.h>

#pragma omp begin declare target
int table[3] = {1, 2, 3};
long calls;

static int look_up(int index)
{
	calls++;
	return table[index];
}
#pragma omp end declare target

static int on_device(int index)
{
	int found = 0;

#pragma omp target map(tofrom : table) map(from : found)
	found = look_up(index);
	return found;
}

int main(void)
{
	table[1] = table[2] = 50;
	assert(on_device(1) == 2);
#pragma omp target update to(table[1 : 1])
#pragma omp target exit data map(delete : table)
	assert(omp_target_is_present(table, omp_get_default_device()));
	assert(on_device(1) == 50 && on_device(2) == 3);
	assert(calls == 0);
#pragma omp target update from(calls)
	assert(calls == 3);
	return 0;
}
