/* The C library's mathematics, from OpenCL's built-in functions. */
#include "plugins/spirv/device_rtl/runtime.h"

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the parameters are types and lists */
#define FORWARD(result, name, built_in, parameters, arguments) \
	BUILT_IN result __spirv_ocl_##built_in parameters; \
	ENTRY result name parameters { return __spirv_ocl_##built_in arguments; }

#define UNARY(name, real, f) FORWARD(real, name##f, name, (real x), (x))
#define BINARY(name, real, f) FORWARD(real, name##f, name, (real x, real y), (x, y))
#define ROUNDED(name, real, f) \
	ENTRY long l##name##f(real x) { return (long)name##f(x); } \
	ENTRY long long ll##name##f(real x) { return (long long)name##f(x); }

#define LIBM(real, f) \
	UNARY(acos, real, f) UNARY(acosh, real, f) UNARY(asin, real, f) \
	UNARY(asinh, real, f) UNARY(atan, real, f) UNARY(atanh, real, f) \
	UNARY(cbrt, real, f) UNARY(ceil, real, f) UNARY(cos, real, f) \
	UNARY(cosh, real, f) UNARY(erf, real, f) UNARY(erfc, real, f) \
	UNARY(exp, real, f) UNARY(exp10, real, f) UNARY(exp2, real, f) \
	UNARY(expm1, real, f) UNARY(fabs, real, f) UNARY(floor, real, f) \
	UNARY(lgamma, real, f) UNARY(log, real, f) UNARY(log10, real, f) \
	UNARY(log1p, real, f) UNARY(log2, real, f) UNARY(logb, real, f) \
	UNARY(rint, real, f) UNARY(round, real, f) UNARY(sin, real, f) \
	UNARY(sinh, real, f) UNARY(sqrt, real, f) UNARY(tan, real, f) \
	UNARY(tanh, real, f) UNARY(tgamma, real, f) UNARY(trunc, real, f) \
	BINARY(atan2, real, f) BINARY(copysign, real, f) BINARY(fdim, real, f) \
	BINARY(fmax, real, f) BINARY(fmin, real, f) BINARY(fmod, real, f) \
	BINARY(hypot, real, f) BINARY(nextafter, real, f) BINARY(pow, real, f) \
	BINARY(remainder, real, f) \
	FORWARD(real, fma##f, fma, (real x, real y, real z), (x, y, z)) \
	FORWARD(real, nearbyint##f, rint, (real x), (x)) \
	FORWARD(real, ldexp##f, ldexp, (real x, int n), (x, n)) \
	FORWARD(real, scalbn##f, ldexp, (real x, int n), (x, n)) \
	FORWARD(int, ilogb##f, ilogb, (real x), (x)) \
	ROUNDED(round, real, f) ROUNDED(rint, real, f)
/* NOLINTEND(bugprone-macro-parentheses) */

LIBM(double, )
LIBM(float, f)
/* clang-format on */
