// A tool that is told "always" must get its callbacks. Answering "never" would pass too.
// stock: fails
#include <stdio.h>

// These are from <omp-tools.h>, which some builds of clang lack.
enum {
	CALLBACK_TARGET = 8,
	SET_ALWAYS = 5
};

struct tool {
	int (*initialize)(void *(*find)(const char *name), int host, void *data);
	void (*finalize)(void *data);
	void *data;
};

static int events, promise;

static void on_target(void)
{
	events++;
}

static void finish(void *data)
{
	(void)data;
}

static int begin(void *(*find)(const char *name), int host, void *data)
{
	(void)host, (void)data;
	promise = ((int (*)(int, void (*)(void)))find("ompt_set_callback"))(CALLBACK_TARGET,
									    on_target);
	return 1;
}

struct tool *ompt_start_tool(unsigned version, const char *runtime)
{
	static struct tool tool = {begin, finish, NULL};

	(void)version, (void)runtime;
	return &tool;
}

int main(void)
{
	int x = 0;
#pragma omp parallel num_threads(1)
	x++;
#pragma omp target map(tofrom : x)
	x++;
	printf("promise %d, events %d\n", promise, events);
	return promise == SET_ALWAYS && !events;
}
