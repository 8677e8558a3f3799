// Two enters need two releases. `present` is satisfied until the second
// release and ends the program after it.
// expect: abort
// stdout: still mapped after one release
// stderr: 'present' map type modifier
#include <assert.h>
#include <omp.h>
#include <stdio.h>

int main(void)
{
	int v[4] = {3, 5, 7, 11}, sum = 0, on_host = 1;
#pragma omp target enter data map(to : v)
	v[0] = 1000; // The second enter only raises the count; it copies nothing.
#pragma omp target enter data map(to : v)
#pragma omp target exit data map(release : v)

#pragma omp target map(present, to : v) map(from : sum, on_host)
	{
		on_host = omp_is_initial_device();
		sum = v[0] + v[1] + v[2] + v[3];
	}
	assert(!on_host);
	assert(sum == 26);
	puts("still mapped after one release");
	fflush(stdout);

#pragma omp target exit data map(release : v)
#pragma omp target map(present, to : v) map(tofrom : sum)
	sum += v[0];
	return sum == 0; // Must not be reached.
}
