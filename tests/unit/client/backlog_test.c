/* The bound on queued work, against a simulated device. */
#include <stdlib.h>
#include <string.h>

#include "client/runtime/deferral/backlog.h"
#include "core/util/clock.h"
#include "tests/unit/unit.h"

#define ROUND_TRIP (20 * OMR_MILLISECOND)

enum {
	MOST_REQUESTS = 1 << 16,
	IMAGE = 1
};

static struct {
	struct omr_backlog backlog;
	uint64_t requests, finished;
	uint64_t ends[MOST_REQUESTS]; /* the total kernel time once each request has finished */
} device;

static int reset(void **state UNUSED)
{
	struct omr_backlog_work unload = {device.requests + 1, .unloads = true, .image = IMAGE};
	struct omr_error err;

	assert_true(omr_backlog_add(&device.backlog, &unload, &err));
	omr_backlog_update(&device.backlog, unload.request, device.ends[device.requests]);
	assert_null(omr_ranges_from(&device.backlog.workloads, 0));
	free(device.backlog.entries.at);
	memset(&device, 0, sizeof(device));
	return 0;
}

/* The device reports about once in a millisecond. */
static void report(void)
{
	uint64_t until = device.ends[device.finished] + OMR_MILLISECOND;

	do
		device.finished++;
	while (device.finished < device.requests && device.ends[device.finished] < until);
	omr_backlog_update(&device.backlog, device.finished, device.ends[device.finished]);
}

/* Returns the time of the work that is queued ahead of the request, once that may return. */
static uint64_t submit(struct omr_backlog_work work, uint64_t time)
{
	struct omr_error err;

	work.request = ++device.requests;
	assert_true(work.request < MOST_REQUESTS);
	device.ends[work.request] = device.ends[work.request - 1] + time;
	assert_true(omr_backlog_add(&device.backlog, &work, &err));
	while (omr_backlog_must_wait(&device.backlog, work.request, ROUND_TRIP))
		report();
	return device.ends[work.request - 1] -
	       device.ends[omr_min(device.finished, work.request - 1)];
}

static uint64_t launch(uint32_t symbol, uint64_t time)
{
	return submit((struct omr_backlog_work){.launches = true, .image = IMAGE, .symbol = symbol},
		      time);
}

static void about_a_second_of_any_loop_is_queued(void **state UNUSED)
{
	const uint32_t kernel_counts[] = {1, 3, 100};
	const uint64_t times[] = {100 * OMR_MICROSECOND, 10 * OMR_MILLISECOND};

	for (size_t i = 0; i < OMR_LENGTH(kernel_counts) * OMR_LENGTH(times); i++) {
		uint64_t queued = 0;

		for (uint32_t n = 0; n < 30000; n++) {
			queued = launch(n % kernel_counts[i / 2], times[i % 2]);
			assert_true(queued < 3 * OMR_SECOND / 2);
		}
		assert_true(queued > OMR_SECOND / 2);
		reset(NULL);
	}
}

static void one_long_kernel_overlaps_with_the_program(void **state UNUSED)
{
	for (int i = 0; i < 5; i++) {
		assert_int_equal(launch(0, 60 * OMR_SECOND), 0);
		assert_int_equal(device.finished, device.requests - 1);
	}
}

static void a_slow_kernel_cannot_hide_among_quick_ones(void **state UNUSED)
{
	for (int i = 0; i < 20000; i++)
		launch(i % 100 == 0, i % 100 ? OMR_MICROSECOND : OMR_MILLISECOND / 2);
	while (device.finished < device.requests)
		report();
	for (int i = 0; i < 20000; i++)
		assert_true(launch(1, OMR_MILLISECOND / 2) < 2 * OMR_SECOND);
}

static void a_slow_first_launch_is_soon_outweighed(void **state UNUSED)
{
	uint64_t queued = launch(0, OMR_SECOND / 2);

	for (int i = 0; i < 1000; i++)
		queued = launch(0, 10 * OMR_MICROSECOND);
	assert_true(queued > 100 * (10 * OMR_MICROSECOND));
}

static void requests_are_limited_however_quick_they_have_been(void **state UNUSED)
{
	for (int i = 0; i < 50000; i++)
		launch(0, 1);
	assert_in_range(device.requests - device.finished, 1, 4097 + ROUND_TRIP / OMR_MICROSECOND);
}

static void bytes_count_too(void **state UNUSED)
{
	for (int i = 0; i < 100; i++)
		submit((struct omr_backlog_work){.bytes = 100000000}, 0);
	assert_in_range(device.requests - device.finished, 1, 11);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(about_a_second_of_any_loop_is_queued, reset),
		cmocka_unit_test_teardown(one_long_kernel_overlaps_with_the_program, reset),
		cmocka_unit_test_teardown(a_slow_kernel_cannot_hide_among_quick_ones, reset),
		cmocka_unit_test_teardown(a_slow_first_launch_is_soon_outweighed, reset),
		cmocka_unit_test_teardown(requests_are_limited_however_quick_they_have_been, reset),
		cmocka_unit_test_teardown(bytes_count_too, reset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
