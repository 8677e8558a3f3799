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

bool omr_busy_poll(struct pollfd *polled, size_t count, uint64_t nanoseconds, struct omr_error *err)
{
	struct timespec timeout = omr_timespec(nanoseconds);
	int ready = 0;

	while (nanoseconds > SPIN_TIME && omr_now() < spin_until &&
	       !(ready = poll(polled, count, 0)))
		sched_yield();
	if (ready == 0)
		ready = ppoll(polled, count, &timeout, NULL);
	return ready >= 0 || errno == EINTR || omr_fail_errno(err, "cannot wait for events");
}
