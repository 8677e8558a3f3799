// A recursion that needs about 20 MiB runs when LIBOMPTARGET_STACK_SIZE asks for enough.
// env: LIBOMPTARGET_STACK_SIZE=50000000
// stock: fails
// gpu: the stack is beyond every GPU's cap
#include <omp.h>

static long descend(int depth)
{
	volatile char frame[1024];
	frame[depth % 1024] = 1;
	return depth == 0 ? 0 : descend(depth - 1) + frame[depth % 1024];
}

int main(void)
{
	long reached[2] = {0};
#pragma omp target parallel for num_threads(2) map(from : reached)
	for (int i = 0; i < 2; i++)
		reached[i] = omp_is_initial_device() ? -1 : descend(20000);
	return reached[0] != 20000 || reached[1] != 20000;
}
