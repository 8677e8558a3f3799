/* Measuring a link by probes, against a simulated one. */
#include "core/net/bandwidth.h"
#include "core/util/array.h"
#include "core/util/clock.h"
#include "tests/unit/unit.h"

enum {
	CHUNK = 64 << 10,
	WINDOW = 8 << 20,
};

struct link {
	uint64_t rate, round_trip;
	uint64_t now, free_at; /* when the wire has carried all that was sent */
	uint64_t echo_times[OMR_MAX_PROBES];
	struct omr_bandwidth pace;
};

static void pass_time(struct link *link, uint64_t until)
{
	struct omr_bandwidth *pace = &link->pace;

	while (pace->echoes < pace->probes &&
	       link->echo_times[pace->echoes % OMR_MAX_PROBES] <= until)
		assert_true(omr_bandwidth_handle_echo(
			pace, link->echo_times[pace->echoes % OMR_MAX_PROBES]));
	link->now = omr_max(link->now, until);
}

static void probe(struct link *link)
{
	uint64_t *echo_time = &link->echo_times[link->pace.probes % OMR_MAX_PROBES];

	if (omr_bandwidth_begin_probe(&link->pace, link->now))
		*echo_time = omr_max(link->free_at, link->now) + link->round_trip;
}

/* One chunk every `gap` nanoseconds, as far as the window allows. */
static void send(struct link *link, uint64_t bytes, uint64_t gap)
{
	uint64_t window_time = WINDOW * OMR_SECOND / link->rate;

	probe(link);
	for (uint64_t sent = 0; sent < bytes; sent += CHUNK) {
		pass_time(link,
			  omr_max(link->now + gap,
				  link->free_at > window_time ? link->free_at - window_time : 0));
		link->free_at = omr_max(link->free_at, link->now) + CHUNK * OMR_SECOND / link->rate;
		omr_bandwidth_count(&link->pace, CHUNK, CHUNK);
		probe(link);
	}
	pass_time(link, link->free_at + link->round_trip);
}

static void a_busy_link_shows_its_rate(UNUSED void **state)
{
	static const uint64_t rates[] = {1250000, 12500000, 125000000, 1250000000};

	for (size_t i = 0; i < OMR_LENGTH(rates); i++) {
		struct link link = {rates[i], .round_trip = 2 * OMR_MILLISECOND};

		send(&link, 64 << 20, 0);
		assert_in_range(link.pace.rate, rates[i] * 7 / 10, rates[i] * 11 / 10);
		assert_int_equal(omr_hashing_pays(link.pace.rate), rates[i] <= 125000000);
	}
}

static void a_lull_does_not_make_a_fast_link_slow(UNUSED void **state)
{
	struct link link = {1250000000, .round_trip = 100 * OMR_MICROSECOND};

	send(&link, 64 << 20, 0);
	send(&link, 64 << 20, 50 * OMR_MILLISECOND);
	assert_false(omr_hashing_pays(link.pace.rate));
}

static void a_link_that_slows_down_is_noticed(UNUSED void **state)
{
	struct link link = {1250000000, .round_trip = 2 * OMR_MILLISECOND};

	send(&link, 64 << 20, 0);
	link.rate = 12500000;
	send(&link, 8 << 20, 0);
	assert_true(omr_hashing_pays(link.pace.rate));
}

static void an_echo_without_a_probe_is_refused(UNUSED void **state)
{
	struct omr_bandwidth pace = {0};

	assert_false(omr_bandwidth_handle_echo(&pace, OMR_SECOND));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_busy_link_shows_its_rate),
		cmocka_unit_test(a_lull_does_not_make_a_fast_link_slow),
		cmocka_unit_test(a_link_that_slows_down_is_noticed),
		cmocka_unit_test(an_echo_without_a_probe_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
