// Says how many devices there are, and where a region runs.
#include <omp.h>
#include <stdio.h>

int main(void)
{
	int on_host = 1;

#pragma omp target map(from : on_host)
	on_host = omp_is_initial_device();
	printf("%d devices, ran on the %s\n", omp_get_num_devices(), on_host ? "host" : "device");
	return 0;
}
