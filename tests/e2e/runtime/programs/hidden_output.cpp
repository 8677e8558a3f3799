// A kernel that prints in a way that is easy to overlook. A macro chooses the way.
#include <cstdio>
#include <cstring>
#include <iostream>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma omp begin declare target
#if defined(POINTER)
static int (*volatile writers[2])(const char *);
#endif

static inline void prepare()
{
#if defined(POINTER)
	writers[0] = writers[1] = puts;
#elif defined(STREAM_BUFFER)
	static std::ios_base::Init streams;
#endif
}

__attribute__((noinline)) void speak()
{
#if defined(POINTER)
	writers[1]("kernel");
#elif defined(SYSTEM_CALL)
	long result = SYS_write;

	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"(STDOUT_FILENO), "S"("kernel\n"), "d"(7)
			 : "rcx", "r11", "memory");
#elif defined(RARE_FUNCTION)
	eventfd_t text = 0;

	memcpy(&text, "\nkernel\n", sizeof(text));
	eventfd_write(STDOUT_FILENO, text);
#elif defined(STREAM_BUFFER)
	std::cout.rdbuf()->sputn("kernel\n", 7);
#else
	puts("kernel");
#endif
}
#pragma omp end declare target

int main()
{
#pragma omp target
	prepare();
	puts("before");
#pragma omp target
	speak();
	puts("after");
}
