// The launch line of LIBOMPTARGET_INFO=16 gives the threads that a team really has.
// (It needs two cores to fail.
// Stock 22 only words the line differently.)
// env: LIBOMPTARGET_INFO=16
// env: OMP_TEAMS_THREAD_LIMIT=1
// stderr: 1 threads
// stock: fails
#include <assert.h>
#include <omp.h>
int main(void)
{
	int most = 0;
#pragma omp target teams distribute parallel for num_teams(1) reduction(max : most)
	for (int i = 0; i < 40; i++)
		most = omp_get_num_threads();
	assert(most == 1);
	return 0;
}
