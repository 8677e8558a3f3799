// stdout: kernel 4
// stdout: host
// gpu: calls the C++ library in a kernel
#include <iostream>
#include <unistd.h>
#pragma omp declare target
__attribute__((noinline)) void say(int i)
{
	std::cout << "kernel " << i << "\n" << std::flush;
}
#pragma omp end declare target
int main()
{
#pragma omp target
	say(4);
	std::cout << "host\n" << std::flush;
}
