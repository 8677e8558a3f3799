/* A plain target region with 600 scalars, or with -DPARALLEL a parallel one with 100. */

/* clang-format off */
#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define HUNDRED(X, n) TEN(X, n##0) TEN(X, n##1) TEN(X, n##2) TEN(X, n##3) TEN(X, n##4) \
		      TEN(X, n##5) TEN(X, n##6) TEN(X, n##7) TEN(X, n##8) TEN(X, n##9)
#define ALL(X) HUNDRED(X, 1) HUNDRED(X, 2) HUNDRED(X, 3) HUNDRED(X, 4) HUNDRED(X, 5) HUNDRED(X, 6)
/* clang-format on */

#define DECLARE(n) long v##n = (n);
#define ADD(n) total += v##n;

int main(void)
{
	long total = 5;

#ifdef PARALLEL
	HUNDRED(DECLARE, 1)
#pragma omp target parallel map(total)
		{HUNDRED(ADD, 1)}
#else
	ALL(DECLARE)
#pragma omp target map(total)
	{
		ALL(ADD)
	}
#endif
}
