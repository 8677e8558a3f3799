// A library with device code that another image calls, and a region that stays on the host.
#include <omp.h>

#pragma omp begin declare target
static int factor = 1;

int scale(int value)
{
	return value * factor;
}
#pragma omp end declare target

void set_device_factor(int value)
{
#pragma omp target
	factor = value;
}

int runs_on_host_when_told(void)
{
	int on_host = 0;

	omp_set_default_device(omp_get_initial_device());
#pragma omp target map(from : on_host)
	on_host = omp_is_initial_device();
	return on_host;
}
