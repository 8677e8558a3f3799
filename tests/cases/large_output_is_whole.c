// One kernel prints more than the 1 MiB that NVIDIA's driver keeps by default, and nothing is lost.
// amd: it prints in a kernel
#include <assert.h>
#include <stdio.h>
#include <unistd.h>

enum {
	LINES = 40000
};

int main(void)
{
	FILE *copy = tmpfile();
	int done = 0, number, count = 0;

	assert(copy && dup2(fileno(copy), STDOUT_FILENO) >= 0);
#pragma omp target map(done)
	{
		for (int i = 0; i < LINES; i++)
			printf("%d is one of very many lines that this kernel prints\n", i);
		done = 1;
	}
	fflush(stdout);
	if (fseek(copy, 0, SEEK_SET))
		return 1;
	for (; fscanf(copy, "%d%*[^\n]", &number) == 1; count++)
		assert(number == count);
	assert(done && count == LINES);
	return 0;
}
