// Has an image of its own besides that of the library that it is linked to.
#include <assert.h>

void deposit(int amount);
int statement(void);

int main(void)
{
	int amount = 5;

#pragma omp target map(tofrom : amount)
	amount *= 2;
	deposit(amount);
	assert(statement() == 110);
	return 0;
}
