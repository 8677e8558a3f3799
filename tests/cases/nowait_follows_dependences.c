// Every kind of construct, as a task, runs in the order that its `depend` clauses set, and so do
// host tasks among them.
// threaded: yes
#include <assert.h>

int main(void)
{
	int digits = 1;

#pragma omp target enter data map(to : digits) nowait depend(inout : digits)
#pragma omp target map(alloc : digits) nowait depend(inout : digits)
	digits = digits * 10 + 2;
#pragma omp target update from(digits) nowait depend(inout : digits)
#pragma omp task shared(digits) depend(inout : digits)
	digits = digits * 10 + 3;
#pragma omp target update to(digits) nowait depend(inout : digits)
#pragma omp target map(alloc : digits) depend(inout : digits)
	digits = digits * 10 + 4;
#pragma omp target exit data map(from : digits) nowait depend(inout : digits)
#pragma omp taskwait
	assert(digits == 1234);
	return 0;
}
