/* Putting a device's times on the program's clock. */
#include "client/reporter/clock_offset.h"
#include "tests/unit/unit.h"

enum {
	WAY = 50, /* the least that a message takes */
	ROUND_TRIP = 2 * WAY,
};

/* A request leaves at `now`, and is answered at once. Gives that time on the device's clock. */
static uint64_t exchange(struct omr_clock_offset *skew, uint64_t now, int64_t ahead,
			 uint64_t outward, uint64_t homeward)
{
	uint64_t there = now + outward + (uint64_t)ahead;

	omr_clock_offset_add_outgoing(skew, now, there);
	omr_clock_offset_add_incoming(skew, there, now + outward + homeward);
	return there;
}

static void a_clock_may_be_ahead_or_behind(void **state UNUSED)
{
	for (int64_t ahead = -900000; ahead <= 900000; ahead += 900000) {
		struct omr_clock_offset skew = OMR_CLOCK_OFFSET_UNKNOWN;
		uint64_t there = exchange(&skew, 1000000, ahead, WAY, WAY);

		assert_int_equal(omr_clock_offset_convert(&skew, ROUND_TRIP, there), 1000000 + WAY);
	}
}

static void a_worker_that_is_slow_to_start_does_not_mislead(void **state UNUSED)
{
	struct omr_clock_offset skew = OMR_CLOCK_OFFSET_UNKNOWN;
	uint64_t there = exchange(&skew, 1000, 777, 5000, WAY);

	assert_int_equal(omr_clock_offset_convert(&skew, ROUND_TRIP, there), 6000);
}

static void a_message_that_is_read_late_does_not_mislead(void **state UNUSED)
{
	struct omr_clock_offset skew = OMR_CLOCK_OFFSET_UNKNOWN;
	uint64_t there;

	exchange(&skew, 1000, 777, WAY, WAY);
	there = exchange(&skew, 2000, 777, WAY, 90000);
	assert_int_equal(omr_clock_offset_convert(&skew, ROUND_TRIP, there), 2000 + WAY);
}

static void clocks_that_drift_keep_their_order(void **state UNUSED)
{
	for (int64_t drift = -7; drift <= 7; drift += 14) {
		struct omr_clock_offset skew = OMR_CLOCK_OFFSET_UNKNOWN;

		for (uint64_t now = 1000; now < 1000000; now += 1000) {
			uint64_t there =
				exchange(&skew, now, drift * (int64_t)now / 1000, WAY, WAY);

			assert_in_range(omr_clock_offset_convert(&skew, ROUND_TRIP, there), now,
					now + ROUND_TRIP);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_clock_may_be_ahead_or_behind),
		cmocka_unit_test(a_worker_that_is_slow_to_start_does_not_mislead),
		cmocka_unit_test(a_message_that_is_read_late_does_not_mislead),
		cmocka_unit_test(clocks_that_drift_keep_their_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
