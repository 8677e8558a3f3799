#include "core/net/busy_poll.h"

#include <errno.h>
#include <sched.h>

#include "core/util/clock.h"

#define SHORT_WAIT (300 * OMR_MICROSECOND)

static uint64_t last_exchange, awake_until;

void omr_busy_poll_record_activity(void)
{
	uint64_t now = omr_now();

	if (now - last_exchange < SHORT_WAIT)
		awake_until = now + SHORT_WAIT;
	last_exchange = now;
}

bool omr_busy_poll(struct pollfd *polled, size_t count, uint64_t nanoseconds, struct omr_error *err)
{
	struct timespec timeout = omr_timespec(nanoseconds);
	int ready = 0;

	while (nanoseconds > SHORT_WAIT && omr_now() < awake_until &&
	       !(ready = poll(polled, count, 0)))
		sched_yield();
	if (ready == 0)
		ready = ppoll(polled, count, &timeout, NULL);
	return ready >= 0 || errno == EINTR || omr_fail_errno(err, "cannot wait for events");
}
