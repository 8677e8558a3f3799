#include "core/stream/vigil.h"

#include <errno.h>
#include <sched.h>

#include "core/clock.h"

#define SHORT_WAIT (300 * OMR_MICROSECOND)

bool omr_vigil(struct pollfd *polled, size_t count, uint64_t nanoseconds, struct omr_error *err)
{
	static bool waits_are_short;
	struct timespec timeout = omr_timespec(nanoseconds);
	bool stay_awake = waits_are_short && nanoseconds > SHORT_WAIT;
	uint64_t start = omr_now();
	int ready = 0;

	while (stay_awake && !(ready = poll(polled, count, 0)) && omr_now() - start < SHORT_WAIT)
		sched_yield();
	if (ready == 0)
		ready = ppoll(polled, count, &timeout, NULL);
	if (nanoseconds)
		waits_are_short = ready > 0 && omr_now() - start < SHORT_WAIT;
	return ready >= 0 || errno == EINTR || omr_fail_errno(err, "cannot wait for events");
}
