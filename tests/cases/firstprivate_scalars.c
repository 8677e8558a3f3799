// Scalars of every width travel by value, and neither they nor private ones come back.
#include <assert.h>

int main(void)
{
	signed char tiny = -3;
	unsigned short half = 65535;
	long wide = -(1L << 40);
	float single = 0.25F;
	double real = -1e300;
	int own = 7, intact = 0;

#pragma omp target firstprivate(tiny, half, wide, single, real) private(own) map(from : intact)
	{
		own = tiny == -3 && half == 65535 && wide == -(1L << 40);
		intact = own && single == 0.25F && real == -1e300;
		wide = 0;
	}
	assert(intact && own == 7 && wide == -(1L << 40));
	return 0;
}
