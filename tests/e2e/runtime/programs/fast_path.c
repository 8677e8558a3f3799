// Constructs that must not wait, and work that must run side by side. No kernel here prints.
#include "tests/e2e/programs/flag.h"
#include "tests/e2e/programs/scenario.h"

#include <math.h>
#include <omp.h>

void resident_kernels(void)
{
	long count = strtol(argument, NULL, 10), total = 0;

#pragma omp target data map(tofrom : total)
	for (long i = 1; i <= count; i++) {
#pragma omp target map(tofrom : total)
		total += i;
	}
	assert(total == count * (count + 1) / 2);
}

// Allocation, maths and assertions do not make a kernel one that may print.
void kernels_that_use_libc(void)
{
	long count = strtol(argument, NULL, 10);
	double total = 0;

#pragma omp target data map(tofrom : total)
	for (long i = 1; i <= count; i++) {
#pragma omp target map(tofrom : total)
		{
			double *volatile cell = malloc(sizeof(double));

			assert(cell);
			*cell = cbrt((double)(i * i * i));
			total += round(*cell);
			free(cell);
		}
	}
	assert(2 * total == (double)(count * (count + 1)));
}

// All that comes between `started` and `go` happens while the device is stuck in a kernel.
void run_ahead_of_the_device(void)
{
	struct flag started = flag_named("started"), go = flag_named("go");
	int device = omp_get_default_device(), resident[2] = {1, 2}, passing = 30, fresh = 400;
	int *learnt, *unused = omp_target_alloc(1, device);

#pragma omp target enter data map(to : resident)
	learnt = omp_get_mapped_ptr(resident, device);
#pragma omp target firstprivate(started, go)
	{
		flag_raise(&started);
		flag_await(&go);
	}
	flag_await(&started);

#pragma omp target enter data map(alloc : passing)
	assert(omp_target_is_present(&passing, device));
#pragma omp target update to(passing)
	omp_target_memcpy(learnt, &fresh, sizeof(int), 0, 0, device, omp_get_initial_device());
#pragma omp target map(tofrom : resident, passing) map(to : fresh)
	resident[1] += passing + fresh;
#pragma omp target exit data map(delete : passing)
	assert(!omp_target_is_present(&passing, device));
	omp_target_free(unused, device);

	assert(omp_get_mapped_ptr(&resident[1], device) == learnt + 1);
	int *pointer = resident;
#pragma omp target data use_device_ptr(pointer)
	assert(pointer == learnt);

	flag_raise(&go);
#pragma omp target exit data map(from : resident)
	assert(resident[0] == 400 && resident[1] == 432);
}

// Neither kernel can end until the other has begun.
void two_devices_meet(void)
{
	struct flag arrived[2] = {flag_named("first"), flag_named("second")};
	int met[2] = {0, 0};

	for (int me = 0; me < 2; me++) {
#pragma omp target device(me) firstprivate(arrived) map(from : met[me : 1]) nowait
		{
			flag_raise(&arrived[me]);
			flag_await(&arrived[!me]);
			met[me] = 1;
		}
	}
#pragma omp taskwait
	assert(met[0] && met[1]);
}

// One thread's wait for a result, which ends only at `go`, must not lock the other thread out.
void queue_while_another_thread_waits(void)
{
	struct flag started = flag_named("started"), go = flag_named("go");
	int awaited = 0, queued = 7;

#pragma omp parallel sections num_threads(2)
	{
#pragma omp section
#pragma omp target firstprivate(started, go) map(from : awaited)
		{
			flag_raise(&started);
			flag_await(&go);
			awaited = 1;
		}
#pragma omp section
		{
			flag_await(&started);
#pragma omp target enter data map(to : queued)
			flag_raise(&go);
		}
	}
	assert(awaited && omp_target_is_present(&queued, omp_get_default_device()));
}

void one_device_takes_turns(void)
{
	int inside = 0, crowded = 0;

#pragma omp target data map(tofrom : inside, crowded)
#pragma omp taskgroup
	for (int i = 0; i < 3; i++) {
#pragma omp target map(alloc : inside, crowded) nowait
		{
			crowded |= __atomic_fetch_add(&inside, 1, __ATOMIC_SEQ_CST);
			dawdle();
			__atomic_fetch_sub(&inside, 1, __ATOMIC_SEQ_CST);
		}
	}
	assert(!crowded);
}

void count_threads(void)
{
	int parallel = 0, teams = 0, limited = 0, both = 0;

#pragma omp target parallel map(tofrom : parallel) reduction(+ : parallel)
	parallel++;
#pragma omp target teams map(tofrom : teams) reduction(+ : teams)
	teams++;
#pragma omp target teams thread_limit(64) map(tofrom : limited) reduction(+ : limited)
	limited++;
#pragma omp target teams map(tofrom : both) reduction(+ : both)
#pragma omp parallel reduction(+ : both)
	both++;
	printf("%d %d %d %d\n", parallel, both, teams, limited);
}

void finish_each_construct(void)
{
	struct flag done = flag_named("done");

#pragma omp target firstprivate(done)
	{
		dawdle();
		flag_raise(&done);
	}
	assert(flag_is_up(&done));
}

void wait_for_address_then_data(void)
{
	int value = 0;

#pragma omp target enter data map(to : value)
	assert(omp_get_mapped_ptr(&value, omp_get_default_device()));
#pragma omp target exit data map(from : value) // line: download
}
