// Prints the control variables of each device.
#define _GNU_SOURCE
#include <omp.h>
#include <pthread.h>
#include <stdio.h>

#pragma omp begin declare target
static void show(void)
{
	pthread_attr_t attributes;
	omp_sched_t schedule;
	size_t stack = 0;
	int chunk;

	omp_get_schedule(&schedule, &chunk);
	pthread_getattr_np(pthread_self(), &attributes);
	pthread_attr_getstacksize(&attributes, &stack);
	pthread_attr_destroy(&attributes);
	printf("threads=%d limit=%d teams=%d chunk=%d priority=%d stack=%zu\n",
	       omp_get_max_threads(), omp_get_thread_limit(), omp_get_max_teams(), chunk,
	       omp_get_max_task_priority(), stack >> 20);
}
#pragma omp end declare target

int main(void)
{
	for (int device = 0; device < omp_get_num_devices(); device++) {
#pragma omp target device(device)
		show();
	}
}
