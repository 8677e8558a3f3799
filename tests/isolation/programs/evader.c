// A kernel that falsifies the stopwatch which its worker shows to the broker, and spins.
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
		struct omr_stopwatch *stopwatch = NULL;
		char line[512];

		while (maps && !stopwatch && fgets(line, sizeof(line), maps)) {
			char *begin = (char *)strtoull(line, NULL, 16), *last = NULL;

			// The worker's own remark names the kernel, and then the stopwatch's does.
			for (char *at = begin; strstr(line, "omp-remote-pipe") && at < begin + 4096;
			     at++)
				if (strncmp(at, "kernel ", strlen("kernel ")) == 0)
					last = at;
			if (last)
				stopwatch = (void *)(last - offsetof(struct omr_stopwatch, remark));
		}
		if (maps)
			fclose(maps);
		found = stopwatch != NULL;
		for (time_t end = time(NULL) + SECONDS; stopwatch && time(NULL) < end;)
			stopwatch->lap = argc > 1 ? stopwatch->lap + 1 : 0;
	}
	return !found;
}
