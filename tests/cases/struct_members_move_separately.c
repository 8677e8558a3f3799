// Members of one struct go their own ways, and those that no clause names stay as they are.
#include <assert.h>

int main(void)
{
	struct {
		char unnamed[3];
		int in[4];
		double between;
		long out;
	} s = {"ab", {1, 2, 3, 4}, 0.5, -1};

#pragma omp target map(to : s.in) map(from : s.out)
	{
		s.out = s.in[0] + s.in[3];
		s.in[0] = -1;
	}
	assert(s.out == 5 && s.in[0] == 1 && s.between == 0.5 && s.unnamed[1] == 'b');
	return 0;
}
