// Every schedule runs each iteration once, and leaves the last one's value.
#include <limits.h>
#include <string.h>

#include "check.h"

enum {
	MOST = 2000
};

static int visits[MOST];

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define LOOP(type, ...)                                                            \
	do {                                                                       \
		long last = -1;                                                    \
		memset(visits, 0, sizeof(visits));                                 \
		PRAGMA(omp target __VA_ARGS__ lastprivate(last) map(visits, last)) \
		for (type i = 0; i < (type)n; i++) {                               \
			PRAGMA(omp atomic)                                         \
			visits[i]++;                                               \
			last = 3 * (long)i;                                        \
		}                                                                  \
		for (int i = 0; i < MOST; i++)                                     \
			CHECK(visits[i] == (i < n));                               \
		CHECK(n == 0 || last == 3L * (n - 1));                             \
	} while (0)
#define TEAMS teams distribute parallel for num_teams(5) thread_limit(8)

static void run_loops(int n)
{
	LOOP(int, TEAMS);
	LOOP(unsigned, TEAMS schedule(static));
	LOOP(long, TEAMS dist_schedule(static, 21) schedule(static, 2));
	LOOP(unsigned long, TEAMS schedule(dynamic, 3));
	LOOP(int, teams distribute num_teams(5) dist_schedule(static, 4));
	LOOP(int, parallel for num_threads(8) schedule(static, INT_MAX / 2));
	LOOP(int, parallel for num_threads(8) schedule(guided));
}

int main(void)
{
	static const int sizes[] = {0, 1, 7, 8, 40, 41, MOST - 1};

	for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++)
		run_loops(sizes[i]);
	puts("correct");
}
