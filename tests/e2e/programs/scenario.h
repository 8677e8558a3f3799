// Lets one program hold several scenarios: `PROGRAM NAME [ARGUMENT]` calls the function NAME.
// The program must be linked with -rdynamic.
#ifndef SCENARIO_H
#define SCENARIO_H

#include <assert.h>
#include <dlfcn.h>
#include <stdio.h>

static const char *argument;

// Lets the test look at the processes. It closes standard input when it has seen enough.
static inline void pause_for_test(void)
{
	puts("paused");
	fflush(stdout);
	getchar();
}

int main(int argc, char **argv)
{
	assert(argc > 1);
	void (*scenario)(void) = (void (*)(void))dlsym(dlopen(NULL, RTLD_NOW), argv[1]);

	assert(scenario);
	argument = argv[2];
	scenario();
	return 0;
}

#endif
