// The library takes so few addresses that a program can limit them after it has offloaded.
// stdout: allocated
// unsanitized: a sanitizer takes terabytes of addresses
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

int main(void)
{
	const struct rlimit limit = {64UL << 30, 64UL << 30};

#pragma omp target
	;
	setrlimit(RLIMIT_AS, &limit);
	void *volatile memory = malloc(10 << 20);

	puts(memory ? "allocated" : "malloc of 10 MiB fails under a limit of 64 GiB");
	free(memory);
	return 0;
}
