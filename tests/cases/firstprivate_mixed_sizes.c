// Firstprivate aggregates of odd, 16-byte-aligned and large sizes all arrive
// intact in one launch, and device writes to them never reach the host.
// stock: fails
#include <assert.h>
#include <omp.h>

typedef float quad __attribute__((vector_size(16)));
enum {
	BIG = 3000
};

int main(void)
{
	char tag[3] = {1, 2, 3}, tail[5] = {9, 8, 7, 6, 5};
	struct {
		quad q[2];
	} wide = {{{1, 2, 3, 4}, {10, 20, 30, 40}}};
	short steps[7] = {0, 1, 2, 3, 4, 5, 600};
	double weight[3] = {0.5, 0.25, 0.125};
	int big[BIG];
	for (int i = 0; i < BIG; i++)
		big[i] = i;

	for (int round = 0; round < 3; round++) {
		int on_host = 1, small = 0;
		long big_sum = 0;
		double real = 0;
#pragma omp target firstprivate(tag, wide, tail, weight, steps, big) \
	map(from : on_host, small, real) map(tofrom : big_sum)
		{
			on_host = omp_is_initial_device();
			small = tag[round] + tail[round + 2] + steps[6 - round];
			quad both = wide.q[0] + wide.q[1];
			real = both[round] * weight[round];
			for (int i = 0; i < BIG; i++)
				big_sum += big[i];
			tag[2] = tail[4] = big[BIG - 1] = -1;
		}
		assert(!on_host);
		assert(tag[2] == 3 && tail[4] == 5 && big[BIG - 1] == BIG - 1);
		assert(small == 8 + steps[6 - round]);
		assert(real == 11 * (round + 1) * weight[round]);
		assert(big_sum == (long)BIG * (BIG - 1) / 2 + 100 * round);
		big[0] += 100; // The next launch must see a fresh copy.
	}
	return 0;
}
