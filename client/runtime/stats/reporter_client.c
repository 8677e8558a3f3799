#include "client/runtime/stats/reporter_client.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "client/runtime/session/session.h"
#include "core/os/stderr.h"
#include "core/util/array.h"

#define REPORTER_CHECK_INTERVAL (250 * OMR_MILLISECOND)

static bool wait_for_room(struct omr_framer *framer, enum omr_framer_need need, uint32_t seen,
			  struct omr_error *err)
{
	struct omr_shm *shm = framer->channel->shm;

	(void)need;
	return omr_shm_sleep(shm, seen, REPORTER_CHECK_INTERVAL) || !omr_shm_relay_is_gone(shm) ||
	       omr_fail(err, OMR_ERR_SYSTEM, OMR_REPORTER_PROGRAM " has gone");
}

/* The program's results matter more than its report, so it carries on. */
static void warn_reporter_died(void)
{
	omr_print_stderr("omp-remote: ", OMR_REPORTER_PROGRAM
			 " has ended early; the report and the trace are lost");
}

static void send_event(struct omr_client_session *session, struct omr_report_event *event)
{
	struct omr_reporter_client *reporter = &session->reporter;
	struct omr_error err;

	if (!event->time)
		event->time = omr_now();
	if (!omr_framer_send_frame(&reporter->framer, OMR_FRAME_DATA, event, sizeof(*event),
				   &err) &&
	    atomic_exchange(&reporter->open, false))
		warn_reporter_died();
}

static bool open_shm(void *context, const char *path, int socket, int memory, struct omr_error *err)
{
	struct omr_reporter_client *reporter = context;
	struct omr_arena arena = {0};
	Omr__StartupReply *empty;
	bool ok = omr_startup_reply_read(socket, path, &arena, &empty, err) &&
		  omr_framer_open(&reporter->framer, err) &&
		  omr_shm_open(&reporter->shm, OMR_SHM_APP, memory, socket, 1, err);

	omr_arena_free(&arena);
	reporter->framer.channel = reporter->shm.channels;
	reporter->framer.wait = wait_for_room;
	return ok;
}

bool omr_reporter_open(struct omr_client_session *session, const char *directory, bool forked,
		       struct omr_error *err)
{
	const struct omr_client_settings *settings = &session->settings;
	bool prints = settings->report == OMR_REPORT_ON;
	struct omr_report_event event = {OMR_REPORT_EVENT_START,
					 .began = omr_wait_stats_run_start()};
	char process[16];
	const char *argv[OMR_REPORTER_ARGUMENTS + 1] = {
		OMR_REPORTER_PROGRAM,
		[OMR_REPORTER_PROCESS] = process,
		[OMR_REPORTER_FORKED] = forked ? "forked" : "",
		[OMR_REPORTER_PRINTS] = prints ? "print" : "",
		[OMR_REPORTER_JSON_FILE] = settings->json_file ? settings->json_file : "",
		[OMR_REPORTER_TRACE_FILE] = settings->trace_file ? settings->trace_file : "",
	};

	if (!prints && !settings->json_file && !settings->trace_file)
		return true;
	snprintf(process, sizeof(process), "%d", session->process);
	if (!omr_helper_start(directory, argv, open_shm, &session->reporter, err))
		return false;
	session->reporter.open = true;
	snprintf(event.name.text, sizeof(event.name.text), "%s", program_invocation_short_name);
	send_event(session, &event);
	return true;
}

static void send_totals(struct omr_client_session *session)
{
	struct omr_report_event event = {OMR_REPORT_EVENT_TOTALS,
					 .totals.waited = omr_wait_stats_total(session)};
	const struct omr_shm *shm = &session->link.shm;
	struct omr_run_stats *totals = &event.totals;

	for (size_t i = 0; i < shm->count; i++) {
		const struct omr_link_stats *link_stats = &shm->channels[i].state->link_stats;

		totals->sent += link_stats->sent;
		totals->received += link_stats->received;
		totals->round_trip = omr_max(totals->round_trip, link_stats->round_trip);
	}
	send_event(session, &event);
}

void omr_reporter_close(struct omr_client_session *session)
{
	struct omr_reporter_client *reporter = &session->reporter;

	if (reporter->open)
		send_totals(session);
	if (!atomic_exchange(&reporter->open, false))
		return;
	if (omr_shm_relay_is_gone(&reporter->shm))
		warn_reporter_died();
	else
		omr_helper_finish(&reporter->shm);
}

void omr_reporter_detach(struct omr_client_session *session)
{
	session->reporter.open = false;
	if (session->reporter.shm.count)
		omr_shm_close(&session->reporter.shm);
}

void omr_reporter_send_device(struct omr_client_device *device)
{
	struct omr_report_event event = {OMR_REPORT_EVENT_DEVICE, .device = device->number};

	if (!device->session->reporter.open)
		return;
	snprintf(event.name.text, sizeof(event.name.text), "%s at %s", device->description->name,
		 device->server);
	send_event(device->session, &event);
}

void omr_reporter_send_call(struct omr_client_session *session, uint64_t began,
			    const char *location)
{
	if (session->reporter.open)
		send_event(session,
			   &(struct omr_report_event){OMR_REPORT_EVENT_CALL, (uint32_t)gettid(),
						      .began = began,
						      .location = omr_source_location(location)});
}

void omr_reporter_send_wait(struct omr_client_session *session, uint64_t began, uint64_t ended,
			    enum omr_wait_reason reason, const char *location)
{
	if (!session->reporter.open)
		return;
	send_event(session,
		   &(struct omr_report_event){OMR_REPORT_EVENT_WAIT, (uint32_t)gettid(),
					      .began = began, .time = ended, .reason = reason,
					      .location = omr_source_location(location)});
	/* So that a program which is killed has nearly all of them. */
	send_totals(session);
}

void omr_reporter_send_request(struct omr_client_device *device,
			       const struct omr_request_info *request, const char *kernel,
			       const char *location)
{
	struct omr_report_event event;

	if (!device->session->reporter.open || !(request->upload || request->download || kernel))
		return;
	event = (struct omr_report_event){OMR_REPORT_EVENT_REQUEST, .device = device->number,
					  .request = *request,
					  .location = omr_source_location(location)};
	event.request.has_kernel = kernel;
	snprintf(event.name.text, sizeof(event.name.text), "%s", kernel ? kernel : "");
	send_event(device->session, &event);
}

void omr_reporter_send_received(struct omr_client_device *device, uint64_t request)
{
	if (device->session->reporter.open)
		send_event(device->session, &(struct omr_report_event){OMR_REPORT_EVENT_RECEIVED,
								       .device = device->number,
								       .request.id = request});
}

void omr_reporter_send_timing(struct omr_client_device *device, const Omr__Timing *timing)
{
	struct omr_timing_info info = {
		.kind = timing->kind,
		.request = timing->request,
		.last_request = timing->last_request,
		.launches = timing->launches,
		.begin = timing->begin,
		.duration = timing->duration,
		.round_trip = device->framer.channel->state->link_stats.round_trip,
	};

	if (device->session->reporter.open)
		send_event(device->session,
			   &(struct omr_report_event){OMR_REPORT_EVENT_TIMING,
						      .device = device->number, .timing = info});
}
