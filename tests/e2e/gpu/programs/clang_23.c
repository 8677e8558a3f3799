/* Makes one launch of clang 23's: `PROGRAM KIND [SHARED_BYTES]`. */
#include <stdlib.h>
#include <string.h>

#include "no_device_runtime.h"

static long cell[2] = {11, 12};

int main(int argc, char **argv)
{
	const char *kind = argv[1];
	long bytes = argc > 2 ? strtol(argv[2], NULL, 10) : 0, mark = 0x1234;
	double sum = 0.5;

	if (strcmp(kind, "plain") == 0) {
#pragma omp target teams num_teams(5) map(cell)
		cell[0] = mark;
	} else if (strcmp(kind, "reduction") == 0) {
#pragma omp target teams num_teams(3000) reduction(+ : sum)
		sum += 1;
#if __clang_major__ >= 23
	} else if (strcmp(kind, "abort") == 0) {
#pragma omp target teams num_teams(5) dyn_groupprivate(fallback(abort) : bytes)
		cell[0] = 1;
	} else if (strcmp(kind, "null") == 0) {
#pragma omp target teams num_teams(5) dyn_groupprivate(fallback(null) : bytes)
		cell[0] = 2;
	} else {
#pragma omp target teams num_teams(5) dyn_groupprivate(fallback(default_mem) : bytes)
		cell[0] = 3;
#endif
	}
	return bytes < 0;
}
