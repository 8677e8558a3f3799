// A forked child that offloads starts with an empty table and fresh globals, and what it does
// never reaches the parent's device data.
// stock: fails
#include <assert.h>
#include <omp.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int balance = 100;
#pragma omp declare target to(balance)

static int deposit(int amount)
{
	int now = 0;

#pragma omp target map(from : now)
	now = balance += amount;
	return now;
}

int main(void)
{
	int resident = 5, status = -1;

	assert(deposit(1) == 101);
#pragma omp target enter data map(to : resident)
#pragma omp target map(alloc : resident)
	resident *= 3;

	if (fork() == 0) {
		assert(!omp_target_is_present(&resident, omp_get_default_device()));
		assert(deposit(20) == 120);
		exit(0);
	}
	wait(&status);
	assert(status == 0 && deposit(1) == 102);
#pragma omp target exit data map(from : resident)
	assert(resident == 15);
	return 0;
}
