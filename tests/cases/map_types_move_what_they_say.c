// Each map type copies in its own directions and in no other.
#include <assert.h>

int main(void)
{
	int in = 1, out = 2, both = 3, scratch = 4, near = 5;

#pragma omp target map(to : in) map(from : out) map(tofrom : both) map(alloc : scratch) \
	map(close, tofrom : near)
	{
		scratch = in * 10;
		out = scratch + 1;
		both += scratch;
		near += scratch;
		in = -1;
	}
	assert(in == 1 && out == 11 && both == 13 && scratch == 4 && near == 15);
	return 0;
}
