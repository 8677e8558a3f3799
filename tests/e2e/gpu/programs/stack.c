/* Two kernels: the first recurses, the second has a fixed frame. */
#ifdef WITHOUT_RUNTIME
#define KIND teams ompx_bare num_teams(1) thread_limit(1)
#else
#define KIND
#endif

#ifndef FRAME_WORDS
#define FRAME_WORDS 512
#endif

__attribute__((noinline)) static long descend(long n)
{
	volatile long frame[8] = {0};

	frame[n % 8] = n;
	return n < 2 ? 1 : descend(n - 1) + descend(n - 2) + frame[3];
}

int main(void)
{
	long cell = 5;

#pragma omp target KIND map(cell)
	cell = descend(cell);

#pragma omp target KIND map(cell)
	{
		volatile long frame[FRAME_WORDS];

		frame[cell] = 1;
		cell = frame[cell];
	}
}
