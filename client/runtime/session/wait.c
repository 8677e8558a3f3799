#include "client/runtime/session/wait.h"

#include <inttypes.h>
#include <string.h>

#include "core/os/stderr.h"

/* How long a dead link can go unnoticed. */
#define LINK_CHECK_INTERVAL (250 * OMR_MILLISECOND)
#define LINK_IS_GONE                  \
	"the link (" OMR_LINK_PROGRAM \
	") was killed, or the program closed its socket; the session is lost"

/* Returns the kernel time of the busiest device since the last call. */
static uint64_t take_kernel_time(struct omr_client_session *session)
{
	struct omr_client_device *device;
	uint64_t most = 0;

	for (uint64_t left = session->open_devices; (device = omr_session_next(session, &left));) {
		uint64_t total = device->framer.channel->state->link_stats.kernel_time;
		uint64_t before = atomic_exchange(&device->kernel_time_counted, total);

		most = omr_max(most, total - omr_min(total, before));
	}
	return most;
}

uint64_t omr_wait_begin(struct omr_client_session *session)
{
	/* Kernels that ran while no thread was waiting do not count. */
	if (!omr_wait_stats_is_waiting(&session->waits))
		take_kernel_time(session);
	return omr_wait_stats_begin(&session->waits);
}

static void log_wait(uint64_t length, enum omr_wait_reason reason, const char *location)
{
	struct omr_short_string where = omr_source_location(location);

	omr_print_notice("waited %" PRIu64 " us for %s%s%s", length / OMR_MICROSECOND,
			 omr_wait_reasons[reason].word, where.text[0] ? " at " : "", where.text);
}

void omr_wait_end(struct omr_client_session *session, uint64_t began, enum omr_wait_reason reason,
		  const char *location)
{
	uint64_t kernels = take_kernel_time(session), now = omr_wait_stats_end(&session->waits);

	/* A thread that waits for several devices at once spends the time only once. */
	began = omr_max(began, omr_thread.waited_until);
	omr_thread.waited_until = now;
	kernels = omr_min(kernels, now - began);
	session->waits.in_kernels += kernels;
	session->waits.lost[reason] += now - began - kernels;
	omr_progress_hide(&session->progress);
	if (session->settings.log_waits)
		log_wait(now - began, reason, location);
	omr_reporter_send_wait(&session->reporter, began, now, reason, location);
}

/* Closes the channels, as the link would have if it had ended by itself. */
static void close_channels(struct omr_client_session *session, enum omr_output_mode mode)
{
	if (atomic_exchange(&session->link_is_gone, true))
		return;
	/* Without a goodbye, the servers would keep the devices for the session to resume. */
	if (mode != OMR_OUTPUT_SIGNAL_SAFE)
		omr_link_send_goodbye(&session->link);
	for (uint32_t i = 0; i < session->device_count; i++) {
		struct omr_channel_state *state = session->devices[i].framer.channel->state;

		if (!state->closed)
			strcpy(state->close_reason, LINK_IS_GONE);
		state->closed = true;
	}
}

bool omr_wait_sleep(struct omr_client_session *session, enum omr_output_mode mode, uint32_t seen,
		    struct omr_error *err)
{
	struct omr_shm *shm = &session->link.shm;

	if (!omr_events_handle(session, mode, err))
		return false;
	omr_progress_show(&session->progress);
	if (!omr_shm_sleep(shm, seen, LINK_CHECK_INTERVAL) && omr_shm_relay_is_gone(shm))
		close_channels(session, mode);
	return true;
}

bool omr_wait_for_framer(struct omr_framer *framer, enum omr_framer_need need, uint32_t seen,
			 struct omr_error *err)
{
	struct omr_client_device *device = OMR_CONTAINER(framer, struct omr_client_device, framer);

	if (need == OMR_FRAMER_NEED_ROOM && framer->channel->state->closed &&
	    !omr_events_pending(device))
		return omr_events_fail_closed(device, err);
	if (need == OMR_FRAMER_NEED_ROOM && !device->stalled_at)
		device->stalled_at = omr_wait_begin(device->session);
	return omr_wait_sleep(device->session, OMR_OUTPUT_STDIO, seen, err);
}
