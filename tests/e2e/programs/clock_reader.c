// A plain program, which reads a clock and ends with a status of its own.
#include <stdio.h>
#include <time.h>

int main(void)
{
	struct timespec now;

	if (clock_gettime(CLOCK_REALTIME, &now) == 0)
		printf("%ld\n", now.tv_sec);
	return 3;
}
