// An offloading library with state of its own on the device.
#include <omp.h>

int balance = 100;
#pragma omp declare target to(balance)

// Returns while the device is still at work.
void deposit(int amount)
{
#pragma omp target
	balance += amount;
}

// Returns -1 if the region ran on the host.
int statement(void)
{
	int result = 0;

#pragma omp target map(from : result)
	result = omp_is_initial_device() ? -1 : balance;
	return result;
}
