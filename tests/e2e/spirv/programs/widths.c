// Code from which the optimiser makes integers of 7, 24 and 33 bits, which must still wrap.
#include "check.h"

enum {
	SIDE = 128,
	DEPTH = 3
};

struct __attribute__((packed)) small {
	int value : 24;
};

static int cube[SIDE][SIDE][DEPTH];

int main(int argc, char **argv)
{
	unsigned count = 100000U * (unsigned)argc, sum = 0;
	struct small small[2] = {{-5}, {7}};

	(void)argv;
#pragma omp target simd collapse(2)
	for (int x = 0; x < SIDE; x++)
		for (int y = 0; y < SIDE; y++)
			for (int z = 0; z < DEPTH * argc; z++)
				cube[x][y][z] += x + z;
	for (int i = 0; i < SIDE * SIDE * DEPTH; i++)
		CHECK(cube[i / DEPTH / SIDE][i / DEPTH % SIDE][i % DEPTH] ==
		      i / DEPTH / SIDE + i % DEPTH);

#pragma omp target map(sum, small)
	{
		for (unsigned i = 0; i < count; i++)
			sum += i;
		small[0].value /= (int)count / 50000;
	}
	CHECK(sum == (unsigned)((count - 1UL) * count / 2));
	CHECK(small[0].value == -2 && small[1].value == 7);
	puts("correct");
}
