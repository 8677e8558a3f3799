// One region takes over 120 arguments: ints, doubles and mapped arrays in turn.
// Each must land in its own parameter.
#include <assert.h>
#include <omp.h>

// clang-format off
#define TEN(F, t) F(t##0) F(t##1) F(t##2) F(t##3) F(t##4) \
                  F(t##5) F(t##6) F(t##7) F(t##8) F(t##9)
#define FORTY(F) TEN(F, 1) TEN(F, 2) TEN(F, 3) TEN(F, 4)

#define DECLARE(n) int i##n = -n; double d##n = n + 0.5, a##n[2] = {n, 0};
#define COMBINE(n) a##n[1] = i##n * 1e6 + d##n * 1e3 + a##n[0];
#define VERIFY(n) assert(a##n[1] == -n * 1e6 + (n + 0.5) * 1e3 + n);
// clang-format on

int main(void)
{
	int on_host = 1;
	FORTY(DECLARE)
#pragma omp target map(from : on_host)
	{
		on_host = omp_is_initial_device();
		FORTY(COMBINE)
	}
	assert(!on_host);
	FORTY(VERIFY)
	return 0;
}
