// The program closes every descriptor, and its own files take their numbers. It may go on, or fail
// with a message, but must not hang.
// gpu: it closes a GPU driver's descriptors under stock, and adds nothing about a device
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
	int count = 0, status;

	if (fork()) {
		wait(&status);
		return WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
	}
	alarm(30);
#pragma omp target map(count)
	count++;
	closefrom(3);
	while (open("/dev/null", O_RDONLY) < 210)
		continue;
	sleep(1);
#pragma omp target map(count)
	count++;
	return 0;
}
