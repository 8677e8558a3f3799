// Programs that end, or go on, at awkward moments. The first argument names one.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int offload(void)
{
	int answer = 0;

#pragma omp target map(from : answer)
	answer = 42;
	return answer;
}

// After the pause it sends nothing but its goodbye.
static int pauses(void)
{
	offload();
	puts("paused");
	fflush(stdout);
	getchar();
	_exit(0);
}

// Offloads before it daemonises, and again once the test has made the file `go`.
static int daemonises(void)
{
	if (offload() != 42 || daemon(1, 1))
		return 1;
	for (int i = 0; i < 3000 && access("go", F_OK); i++)
		usleep(10000);
	printf("daemon got %d\n", offload());
	return 0;
}

int main(int argc, char **argv)
{
	return argc > 1 && strcmp(argv[1], "pauses") == 0 ? pauses() : daemonises();
}
