// The device's mathematics against the host's.
#define _GNU_SOURCE
#include <math.h>

#include "check.h"

// clang-format off
#define ALL(F) \
	F(acos, x) F(acosh, y) F(asin, x) F(asinh, x) F(atan, x) F(atanh, x) F(cbrt, x) F(ceil, y) \
	F(cos, x) F(cosh, x) F(erf, x) F(erfc, x) F(exp, x) F(exp10, x) F(exp2, x) F(expm1, x) \
	F(fabs, -x) F(floor, y) F(lgamma, y) F(log, x) F(log10, x) F(log1p, x) F(log2, x) F(logb, y) \
	F(rint, y) F(nearbyint, y) F(round, y) F(sin, x) F(sinh, x) F(sqrt, x) F(tan, x) F(tanh, x) \
	F(tgamma, y) F(trunc, y) F(ilogb, y) F(lround, y) F(llround, y) F(lrint, y) F(llrint, y) \
	F(atan2, x, y) F(copysign, x, -y) F(fdim, y, x) F(fmax, x, y) F(fmin, x, y) F(fmod, y, x) \
	F(hypot, x, y) F(nextafter, x, y) F(pow, x, y) F(remainder, y, x) F(fma, x, y, y) \
	F(ldexp, x, (int)y) F(scalbn, x, (int)y)
// clang-format on
#define NAME(name, ...) #name,
#define DOUBLE(name, ...) *out++ = (double)name(__VA_ARGS__);
#define FLOAT(name, ...) *out++ = (double)name##f(__VA_ARGS__);

static const char *const names[] = {ALL(NAME)};

enum {
	COUNT = sizeof(names) / sizeof(*names)
};

static void in_double(double x, double y, double *out)
{
	ALL(DOUBLE)
}

static void in_float(float x, float y, double *out)
{
	ALL(FLOAT)
}

int main(void)
{
	double x = 0.375, y = 5.625, host[2][COUNT], device[2][COUNT];

	in_double(x, y, host[0]);
	in_float((float)x, (float)y, host[1]);
#pragma omp target map(from : device)
	{
		in_double(x, y, device[0]);
		in_float((float)x, (float)y, device[1]);
	}
	for (int single = 0; single < 2; single++)
		for (int i = 0; i < COUNT; i++)
			if (!(fabs(device[single][i] - host[single][i]) <=
			      (single ? 1e-5 : 1e-14) * fabs(host[single][i])))
				check_failed(single ? "float" : "double", i, names[i]);
	puts("correct");
}
