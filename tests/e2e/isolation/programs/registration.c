// Fails unless the device's libomp has registered itself in a variable, rather than in a file.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void)
{
	int in_variable = 0;

#pragma omp target parallel num_threads(1) map(tofrom : in_variable)
	{
		char name[64];

		snprintf(name, sizeof(name), "__KMP_REGISTERED_LIB_%d_%d", getpid(), getuid());
		in_variable = getenv(name) != NULL;
	}
	return !in_variable;
}
