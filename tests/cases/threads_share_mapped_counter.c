// Eight host threads map the same counter at once. Creating, copying and
// removing that mapping is atomic, so no increment is lost or misdelivered.
// threaded: yes
#include <assert.h>
#include <omp.h>

enum {
	THREADS = 8,
	ROUNDS = 60
};

int main(void)
{
	long counter = 0;
	int team = 0;
	omp_set_dynamic(0);
#pragma omp parallel num_threads(THREADS) reduction(+ : team)
	{
		int me = omp_get_thread_num();
		team++;
		for (int round = 0; round < ROUNDS; round++) {
			int on_host = 1, ticket = me * 1000 + round;
#pragma omp target map(tofrom : counter, ticket) map(from : on_host)
			{
				on_host = omp_is_initial_device();
				ticket = -ticket - 1;
#pragma omp atomic update
				counter += 1;
			}
			assert(!on_host);
			assert(ticket == -(me * 1000 + round) - 1);
		}
	}
	assert(team == THREADS);
	assert(counter == THREADS * ROUNDS);
	assert(!omp_target_is_present(&counter, omp_get_default_device()));
	return 0;
}
