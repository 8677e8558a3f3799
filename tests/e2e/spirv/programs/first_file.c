// With second_file.c: calls, variables and kernels in both.
#include "check.h"
#include "triple.h"

enum {
	N = 512
};

extern int shared_total;
struct triple own_thread(struct triple given);
void count_once(void);
#pragma omp declare target(shared_total, own_thread, count_once)

extern int linked[2];
#pragma omp declare target link(linked)

long sum_in_second_file(int n);

// Both files have one of this name.
__attribute__((noinline)) static int twist(int value)
{
	return -value;
}

int main(void)
{
	int threads[N];

	linked[1] = 1000;
#pragma omp target teams distribute parallel for num_teams(8) thread_limit(64) map(threads, linked)
	for (int i = 0; i < N; i++) {
		struct triple given = {1, 2, twist(i)}, taken = own_thread(given);

		threads[i] = (int)(taken.first * given.first) + linked[1];
		count_once();
#pragma omp critical
		shared_total++;
	}
	for (int i = 0; i < N; i++)
		CHECK(threads[i] == i % 64 - 2 * i + 2000);
#pragma omp target update from(shared_total)
	CHECK(shared_total == 2 * N + 1);
	CHECK(sum_in_second_file(N) == (long)N * (N - 1));
	puts("correct");
}
