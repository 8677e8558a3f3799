// Says whether a kernel can open the file that is named on the command line.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
	const char *path = argv[argc - 1];
	int error = 0;

#pragma omp target map(to : path[0 : strlen(path) + 1]) map(from : error)
	error = open(path, O_RDONLY) < 0 ? errno : 0;
	puts(error ? strerror(error) : "opened");
	return 0;
}
