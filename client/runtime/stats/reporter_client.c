#include "client/runtime/stats/reporter_client.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "client/runtime/session/session.h"
#include "core/os/stderr.h"
#include "core/util/array.h"

#define REPORTER_CHECK (250 * OMR_MILLISECOND)

static bool await_room(struct omr_framer *port, enum omr_framer_need need, uint32_t seen,
		       struct omr_error *err)
{
	struct omr_shm *shm = port->channel->shm;

	(void)need;
	return omr_shm_sleep(shm, seen, REPORTER_CHECK) || !omr_shm_relay_is_gone(shm) ||
	       omr_fail(err, OMR_ERR_SYSTEM, OMR_REPORTER_PROGRAM " has gone");
}

/* The program's results matter more than its report, so it carries on. */
static void mourn(void)
{
	omr_print_stderr("omp-remote: ", OMR_REPORTER_PROGRAM
			 " has ended early; the report and the trace are lost");
}

static void record(struct omr_client_session *session, struct omr_report_event *event)
{
	struct omr_reporter_client *recorder = &session->recorder;
	struct omr_error err;

	if (!event->time)
		event->time = omr_now();
	if (!omr_framer_send_frame(&recorder->port, OMR_FRAME_DATA, event, sizeof(*event), &err) &&
	    atomic_exchange(&recorder->open, false))
		mourn();
}

static bool greet(void *context, const char *path, int socket, int memory, struct omr_error *err)
{
	struct omr_reporter_client *recorder = context;
	struct omr_arena arena = {0};
	Omr__StartupReply *empty;
	bool ok = omr_startup_reply_read(socket, path, &arena, &empty, err) &&
		  omr_framer_open(&recorder->port, err) &&
		  omr_shm_open(&recorder->shm, OMR_SHM_APP, memory, socket, 1, err);

	omr_arena_free(&arena);
	recorder->port.channel = recorder->shm.channels;
	recorder->port.wait = await_room;
	return ok;
}

bool omr_reporter_open(struct omr_client_session *session, const char *folder, bool forked,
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
	if (!omr_helper_start(folder, argv, greet, &session->recorder, err))
		return false;
	session->recorder.open = true;
	snprintf(event.name.text, sizeof(event.name.text), "%s", program_invocation_short_name);
	record(session, &event);
	return true;
}

static void record_totals(struct omr_client_session *session)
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
	record(session, &event);
}

void omr_reporter_close(struct omr_client_session *session)
{
	struct omr_reporter_client *recorder = &session->recorder;

	if (recorder->open)
		record_totals(session);
	if (!atomic_exchange(&recorder->open, false))
		return;
	if (omr_shm_relay_is_gone(&recorder->shm))
		mourn();
	else
		omr_helper_finish(&recorder->shm);
}

void omr_reporter_detach(struct omr_client_session *session)
{
	session->recorder.open = false;
	if (session->recorder.shm.count)
		omr_shm_close(&session->recorder.shm);
}

void omr_reporter_send_device(struct omr_client_device *device)
{
	struct omr_report_event event = {OMR_REPORT_EVENT_DEVICE, .device = device->number};

	if (!device->session->recorder.open)
		return;
	snprintf(event.name.text, sizeof(event.name.text), "%s at %s", device->description->name,
		 device->server);
	record(device->session, &event);
}

void omr_reporter_send_call(struct omr_client_session *session, uint64_t began,
			    const char *location)
{
	if (session->recorder.open)
		record(session, &(struct omr_report_event){
					OMR_REPORT_EVENT_CALL, (uint32_t)gettid(), .began = began,
					.location = omr_source_location(location)});
}

void omr_reporter_send_wait(struct omr_client_session *session, uint64_t began, uint64_t ended,
			    enum omr_wait_reason reason, const char *location)
{
	if (!session->recorder.open)
		return;
	record(session, &(struct omr_report_event){OMR_REPORT_EVENT_WAIT, (uint32_t)gettid(),
						   .began = began, .time = ended, .reason = reason,
						   .location = omr_source_location(location)});
	/* So that a program which is killed has nearly all of them. */
	record_totals(session);
}

void omr_reporter_send_request(struct omr_client_device *device,
			       const struct omr_request_info *request, const char *kernel,
			       const char *location)
{
	struct omr_report_event event;

	if (!device->session->recorder.open || !(request->upload || request->download || kernel))
		return;
	event = (struct omr_report_event){OMR_REPORT_EVENT_REQUEST, .device = device->number,
					  .request = *request,
					  .location = omr_source_location(location)};
	event.request.has_kernel = kernel;
	snprintf(event.name.text, sizeof(event.name.text), "%s", kernel ? kernel : "");
	record(device->session, &event);
}

void omr_reporter_send_received(struct omr_client_device *device, uint64_t request)
{
	if (device->session->recorder.open)
		record(device->session,
		       &(struct omr_report_event){OMR_REPORT_EVENT_RECEIVED,
						  .device = device->number, .request.id = request});
}

void omr_reporter_send_timing(struct omr_client_device *device, const Omr__Timing *timing)
{
	struct omr_timing_info facts = {
		.kind = timing->kind,
		.request = timing->request,
		.last_request = timing->last_request,
		.launches = timing->launches,
		.begin = timing->begin,
		.duration = timing->duration,
		.round_trip = device->port.channel->state->link_stats.round_trip,
	};

	if (device->session->recorder.open)
		record(device->session,
		       &(struct omr_report_event){OMR_REPORT_EVENT_TIMING, .device = device->number,
						  .timing = facts});
}
