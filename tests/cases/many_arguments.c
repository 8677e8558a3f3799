// One parallel loop that captures 1,000 scalars: each is a kernel argument of its own.
// gpu: LLVM's device runtime traps above 64 arguments to a parallel region
#include <omp.h>

// clang-format off
#define TEN(f, p) f(p##0) f(p##1) f(p##2) f(p##3) f(p##4) f(p##5) f(p##6) f(p##7) f(p##8) f(p##9)
#define HUNDRED(f, p)                                                                              \
  TEN(f, p##0) TEN(f, p##1) TEN(f, p##2) TEN(f, p##3) TEN(f, p##4) TEN(f, p##5) TEN(f, p##6)       \
  TEN(f, p##7) TEN(f, p##8) TEN(f, p##9)
#define THOUSAND(f)                                                                                \
  HUNDRED(f, 10) HUNDRED(f, 11) HUNDRED(f, 12) HUNDRED(f, 13) HUNDRED(f, 14) HUNDRED(f, 15)        \
  HUNDRED(f, 16) HUNDRED(f, 17) HUNDRED(f, 18) HUNDRED(f, 19)
#define DECLARE(n) long term##n = n * argc;
#define WEIGH(n) + term##n * n
// clang-format on

int main(int argc, char **argv __attribute__((unused)))
{
	THOUSAND(DECLARE)
	long sums[4], expected = 0 THOUSAND(WEIGH);
#pragma omp target teams distribute parallel for map(from : sums)
	for (int i = 0; i < 4; i++)
		sums[i] = omp_is_initial_device() ? -1 : i THOUSAND(WEIGH);
	for (int i = 0; i < 4; i++)
		if (sums[i] != expected + i)
			return 1;
	return 0;
}
