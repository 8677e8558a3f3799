#include "client/runtime/session/estimate.h"

#include "client/runtime/deferral/clock_lead.h"
#include "core/os/stderr.h"

enum {
	FEW_CLOCK_WAITS = 2
};

void omr_estimate_start(struct omr_client_session *session)
{
	const struct omr_libomp *libomp = &session->libomp;

	if (session->settings.wait != OMR_WAIT_ESTIMATE)
		return;
	/* If libomp comes first, its reading of a clock may be the program's omp_get_wtime(). */
	omr_clock_lead_start(libomp->comes_first ? (struct omr_range){0} : libomp->addresses);
	session->estimate.inherited_lead = omr_clock_lead();
}

static uint64_t reported_time(const struct omr_client_device *device)
{
	return device->framer.channel->state->link.stats.kernel_time;
}

/* Returns the lead that would be right, as far as is known. */
static uint64_t right_lead(const struct omr_client_session *session)
{
	uint64_t lead = session->estimate.inherited_lead;

	for (uint32_t i = 0; i < session->device_count; i++) {
		const struct omr_client_device *device = &session->devices[i];
		bool is_idle = omr_session_last_finished(device) >= device->estimate.last_launch;

		lead += omr_max(reported_time(device), is_idle ? 0 : device->estimate.total);
	}
	return lead - omr_min(lead, session->stats.in_kernels);
}

/* Kernels of several threads overlap with each other and with the host, so do not add up. */
static void check_single_thread(struct omr_client_session *session, bool nowait)
{
	if (!session->estimate.thread)
		session->estimate.thread = &omr_thread;
	if (!nowait && session->estimate.thread == &omr_thread)
		return;
	session->estimate.is_impossible = true;
	if (session->settings.wait != OMR_WAIT_ESTIMATE)
		return;
	session->settings.wait = OMR_WAIT_CLOCK;
	omr_print_notice(
		"kernels from several threads or with nowait cannot be estimated, so clocks "
		"wait for them from now on");
}

bool omr_estimate_add_launch(struct omr_client_device *device, const Omr__Request *request,
			     bool nowait, struct omr_error *err)
{
	struct omr_client_session *session = device->session;
	struct omr_kernel_times *times = &device->estimate.times;
	uint64_t finished = omr_session_last_finished(device), prediction;

	check_single_thread(session, nowait);
	if (session->estimate.is_impossible || !omr_wait_mode_heeds_clocks(session->settings.wait))
		return true;
	if (session->settings.wait == OMR_WAIT_ESTIMATE) {
		omr_kernel_times_collect(times);
	} else if (session->stats.lost[OMR_REASON_CLOCK].count < FEW_CLOCK_WAITS) {
		/* Only a program that keeps waiting at clocks could gain, so no other pays. */
		times->measured = reported_time(device);
		device->estimate.last_unpredicted = request->id;
		return true;
	} else {
		omr_kernel_times_update(times, finished, reported_time(device));
	}
	if (!omr_kernel_times_add(times, request, &prediction, err))
		return false;
	device->estimate.total = times->measured + times->predicted;
	device->estimate.last_launch = request->id;
	if (!prediction)
		device->estimate.last_unpredicted = request->id;
	/* Earlier predictions may have been too high, but no kernel is to look free for that. */
	if (session->settings.wait == OMR_WAIT_ESTIMATE)
		omr_clock_lead_set(omr_max(right_lead(session), omr_clock_lead() + prediction / 2));
	return true;
}

bool omr_estimate_is_complete(const struct omr_client_session *session)
{
	for (uint32_t i = 0; i < session->device_count; i++)
		if (session->devices[i].estimate.last_unpredicted >
		    omr_session_last_finished(&session->devices[i]))
			return false;
	return !session->estimate.is_impossible;
}

void omr_estimate_catch_up(struct omr_client_session *session)
{
	bool is_due = false;

	for (uint32_t i = 0; i < session->device_count; i++) {
		struct omr_client_device *device = &session->devices[i];
		uint64_t request = device->estimate.last_unpredicted;

		is_due |= request && request <= omr_session_last_finished(device) &&
			  atomic_compare_exchange_strong(&device->estimate.last_unpredicted,
							 &request, 0);
	}
	if (is_due)
		omr_estimate_settle(session, 0);
}

void omr_estimate_settle(struct omr_client_session *session, uint64_t waited)
{
	uint64_t lead = omr_clock_lead();

	if (session->settings.wait == OMR_WAIT_ESTIMATE)
		omr_clock_lead_set(omr_max(right_lead(session), lead - omr_min(lead, waited)));
}
