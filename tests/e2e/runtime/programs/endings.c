// Programs whose last act is a kernel that nothing has waited for. The argument says how they end.
#include "tests/e2e/programs/flag.h"
#include "tests/e2e/programs/scenario.h"

#include <string.h>

static int ends_by(const char *way)
{
	return strcmp(argument, way) == 0;
}

static void end(void)
{
	char *const command[] = {"true", NULL};

	if (ends_by("exit"))
		exit(0);
	if (ends_by("_exit"))
		_exit(0);
	if (ends_by("_Exit"))
		_Exit(0);
	if (ends_by("execve"))
		execve("/bin/true", command, command + 1);
	if (ends_by("execvp"))
		execvp("true", command);
	if (ends_by("execl"))
		execl("/bin/true", "true", (char *)NULL);
	assert(ends_by("return"));
}

static void launch_doomed_kernel(void)
{
	volatile int *volatile nowhere = NULL;

#pragma omp target is_device_ptr(nowhere) // line: doomed
	{
		dawdle();
		*nowhere = 1; // NOLINT(clang-analyzer-core.NullDereference)
	}
}

void slow_kernel(void)
{
	struct flag done = flag_named("done");

#pragma omp target firstprivate(done)
	{
		dawdle();
		flag_raise(&done);
	}
	end();
}

void failing_kernel(void)
{
	launch_doomed_kernel();
	end();
}

void failure_then_more_work(void)
{
	int value = 0;

	puts("before");
	launch_doomed_kernel();
#pragma omp target enter data map(to : value)
#pragma omp target map(always, from : value)
	value++;
	puts("after");
}

void failed_exec(void)
{
	int value = 1;

#pragma omp target enter data map(to : value)
	execl("/no/such/program", "program", (char *)NULL);
#pragma omp target map(present, always, from : value)
	value++;
	assert(value == 2);
}
