// A tool that is told "always" must get its callbacks. Answering "never" would pass too.
#include <omp-tools.h>
#include <stdio.h>

static int events, promise;

static void on_target(void)
{
	events++;
}
static void finish(ompt_data_t *data)
{
}
static int begin(ompt_function_lookup_t find, int host, ompt_data_t *data)
{
	(void)host, (void)data;
	promise = ((ompt_set_callback_t)find("ompt_set_callback"))(ompt_callback_target, on_target);
	return 1;
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
	static ompt_start_tool_result_t tool = {begin, finish};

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
	return promise == ompt_set_always && !events;
}
