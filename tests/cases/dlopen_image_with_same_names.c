// A library opened after the first launch has the same kernel and global names
// as the program (it is a copy of it), yet keeps its own device state.
// flags: -fPIC -shared -Wl,-Bsymbolic /usr/lib/x86_64-linux-gnu/Scrt1.o
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <omp.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

// With the flags above, this makes the shared object runnable as a program.
const char loader[] __attribute__((section(".interp"))) = "/lib64/ld-linux-x86-64.so.2";

int balance = 100;
#pragma omp declare target to(balance)

int deposit(int amount)
{
	int on_host = 1, now = 0;
#pragma omp target map(from : on_host, now)
	{
		on_host = omp_is_initial_device();
		now = balance += amount;
	}
	assert(!on_host);
	return now;
}

int main(void)
{
	int own = deposit(1);
	assert(own == 101);

	int self = open("/proc/self/exe", O_RDONLY), copy = memfd_create("lib", 0);
	while (sendfile(copy, self, NULL, 1 << 20) > 0)
		continue;
	char path[32];
	snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
	void *library = dlopen(path, RTLD_NOW);
	assert(library);
	int (*library_deposit)(int) = dlsym(library, "deposit");

	int other = library_deposit(20);
	own = deposit(1);
	assert(other == 120 && own == 102);

	dlclose(library); // Must leave the program's own image loaded.
	own = deposit(1);
	assert(own == 103);
	return 0;
}
