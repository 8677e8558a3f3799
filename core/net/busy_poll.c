#include "core/net/busy_poll.h"

#include <errno.h>
#include <sched.h>

#include "core/util/clock.h"

#define SPIN_TIME (300 * OMR_MICROSECOND)

static uint64_t last_activity, spin_until;

void omr_busy_poll_record_activity(void)
{
	uint64_t now = omr_now();

	if (now - last_activity < SPIN_TIME)
		spin_until = now + SPIN_TIME;
	last_activity = now;
}

static bool is_any_woken(const omr_shm_list *shms)
{
	for (size_t i = 0; i < shms->count; i++)
		if (omr_shm_relay_is_woken(shms->at[i]))
			return true;
	return false;
}

/* Returns true if there is work. Otherwise the time for spinning is over. */
static bool spin(struct pollfd *polled, size_t count, const omr_shm_list *shms)
{
	int ready;

	for (size_t i = 0; i < shms->count; i++)
		omr_shm_relay_begin_spinning(shms->at[i]);
	do {
		sched_yield();
		ready = poll(polled, count, 0);
	} while (ready == 0 && !is_any_woken(shms) && omr_now() < spin_until);
	for (size_t i = 0; i < shms->count; i++)
		omr_shm_relay_end_spinning(shms->at[i]);
	return ready > 0 || is_any_woken(shms);
}

bool omr_busy_poll(struct pollfd *polled, size_t count, const omr_shm_list *shms,
		   uint64_t nanoseconds, struct omr_error *err)
{
	struct timespec timeout = omr_timespec(nanoseconds);

	return (nanoseconds > SPIN_TIME && omr_now() < spin_until && spin(polled, count, shms)) ||
	       ppoll(polled, count, &timeout, NULL) >= 0 || errno == EINTR ||
	       omr_fail_errno(err, "cannot wait for events");
}
