// sleepers DEVICES MILLISECONDS: each device runs a kernel that sleeps, and then gives its number.
#include "bench.h"

#include <unistd.h>

int main(int argc, char **argv)
{
	int devices = (int)argument(argc, argv, 1), answers[64];
	unsigned microseconds = 1000 * (unsigned)argument(argc, argv, 2);

	assert(devices == omp_get_num_devices());
#pragma omp parallel for num_threads(devices)
	for (int device = 0; device < devices; device++) {
#pragma omp target device(device) map(from : answers[device])
		{
			usleep(microseconds);
			answers[device] = omp_get_device_num();
		}
	}
	for (int device = 0; device < devices; device++)
		assert(answers[device] == device);
	return 0;
}
