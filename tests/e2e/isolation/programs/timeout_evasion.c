// A kernel that falsifies the running_kernel which its worker shows to the broker, and spins.
#include "core/ipc/shm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
	SECONDS = 30 // after which it gives up, and the test fails
};

// With an argument it shows ever new laps, rather than none.
int main(int argc, char **argv)
{
	int found = 0;

	(void)argv;

#pragma omp target map(from : found)
	{
		FILE *maps = fopen("/proc/self/maps", "r");
		struct omr_running_kernel *running_kernel = NULL;
		char line[512];

		while (maps && !running_kernel && fgets(line, sizeof(line), maps)) {
			char *begin = (char *)strtoull(line, NULL, 16), *last = NULL;

			// The worker's own activity names the kernel, and then the running_kernel's
			// does.
			for (char *at = begin; strstr(line, "omp-remote-pipe") && at < begin + 4096;
			     at++)
				if (strncmp(at, "kernel ", strlen("kernel ")) == 0)
					last = at;
			if (last)
				running_kernel = (void *)(last - offsetof(struct omr_running_kernel,
									  activity));
		}
		if (maps)
			fclose(maps);
		found = running_kernel != NULL;
		for (time_t end = time(NULL) + SECONDS; running_kernel && time(NULL) < end;)
			running_kernel->kernel_serial =
				argc > 1 ? running_kernel->kernel_serial + 1 : 0;
	}
	return !found;
}
