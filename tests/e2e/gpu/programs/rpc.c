/*
 * Stands for a program that is linked with LLVM's GPU libc, which no packaged clang has. CLIENT is
 * the symbol of its RPC client. With an argument, the program runs a kernel that reaches it.
 */
#ifndef CLIENT
#define CLIENT "__llvm_rpc_client"
#endif

#pragma omp begin declare target
long client __asm__(CLIENT);

__attribute__((noinline)) static void open_port(void)
{
	*(volatile long *)&client = 1;
}

__attribute__((noinline)) static void write_text(long *cell)
{
	open_port();
	++*cell;
}
#pragma omp end declare target

static long cell;

static void computes(void)
{
#pragma omp target map(cell)
	cell++;
}

static void calls_the_host(void)
{
#pragma omp target map(cell)
	write_text(&cell);
}

int main(int argc, char **argv)
{
	(void)argv;
	computes();
	if (argc > 1)
		calls_the_host();
	return 0;
}
