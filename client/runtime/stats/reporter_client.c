#include "client/runtime/stats/reporter_client.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "client/common/link_client.h"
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

/* Warns that the reporter has gone. The program carries on, as its results matter more. */
static void warn_reporter_died(void)
{
	omr_print_notice(OMR_REPORTER_PROGRAM
			 " has ended early; the report and the trace are lost");
}

static void send_event(struct omr_reporter_client *reporter, struct omr_report_event *event)
{
	struct omr_error err;

	if (!event->time)
		event->time = omr_now();
	if (!omr_framer_send_frame(&reporter->framer, OMR_FRAME_DATA, event, sizeof(*event),
				   &err) &&
	    atomic_exchange(&reporter->open, false))
		warn_reporter_died();
}

static bool start_reporter(struct omr_reporter_client *reporter, const char *directory,
			   const char *const *argv, struct omr_error *err)
{
	struct omr_arena arena = {0};
	Omr__StartupReply *empty;
	bool ok = omr_framer_open(&reporter->framer, err) &&
		  omr_helper_start(directory, argv, &reporter->shm, &arena, &empty, err);

	omr_arena_free(&arena);
	reporter->framer.channel = reporter->shm.channels;
	reporter->framer.wait = wait_for_room;
	return ok;
}

bool omr_reporter_open(struct omr_reporter_client *reporter,
		       const struct omr_reporter_options *options, struct omr_error *err)
{
	struct omr_report_event event = {OMR_REPORT_EVENT_START,
					 .began = omr_wait_stats_run_start()};
	char process[16];
	const char *argv[OMR_REPORTER_ARGUMENTS + 1] = {
		OMR_REPORTER_PROGRAM,
		[OMR_REPORTER_PROCESS] = process,
		[OMR_REPORTER_FORKED] = options->forked ? "forked" : "",
		[OMR_REPORTER_PRINTS] = options->prints ? "print" : "",
		[OMR_REPORTER_JSON_FILE] = options->json_file ? options->json_file : "",
		[OMR_REPORTER_TRACE_FILE] = options->trace_file ? options->trace_file : "",
	};

	if (!options->prints && !options->json_file && !options->trace_file)
		return true;
	snprintf(process, sizeof(process), "%d", getpid());
	if (!start_reporter(reporter, options->directory, argv, err))
		return false;
	reporter->waits = options->waits;
	reporter->link = options->link;
	reporter->open = true;
	snprintf(event.name.text, sizeof(event.name.text), "%s", program_invocation_short_name);
	send_event(reporter, &event);
	return true;
}

static void send_totals(struct omr_reporter_client *reporter)
{
	struct omr_report_event event = {OMR_REPORT_EVENT_TOTALS,
					 .totals.waited = omr_wait_stats_total(reporter->waits)};
	const struct omr_shm *shm = reporter->link;
	struct omr_run_stats *totals = &event.totals;

	for (size_t i = 0; i < shm->count; i++) {
		const struct omr_link_stats *link_stats = &shm->channels[i].state->link_stats;

		totals->sent += link_stats->sent;
		totals->received += link_stats->received;
		totals->round_trip = omr_max(totals->round_trip, link_stats->round_trip);
	}
	send_event(reporter, &event);
}

void omr_reporter_close(struct omr_reporter_client *reporter)
{
	if (reporter->open)
		send_totals(reporter);
	if (!atomic_exchange(&reporter->open, false))
		return;
	if (omr_shm_relay_is_gone(&reporter->shm))
		warn_reporter_died();
	else
		omr_helper_finish(&reporter->shm);
}

void omr_reporter_detach(struct omr_reporter_client *reporter)
{
	reporter->open = false;
	if (reporter->shm.count)
		omr_shm_close(&reporter->shm);
}

void omr_reporter_send_device(struct omr_reporter_client *reporter, uint32_t device,
			      const char *name, const char *server)
{
	struct omr_report_event event = {OMR_REPORT_EVENT_DEVICE, .device = device};

	if (!reporter->open)
		return;
	snprintf(event.name.text, sizeof(event.name.text), "%s at %s", name, server);
	send_event(reporter, &event);
}

void omr_reporter_send_call(struct omr_reporter_client *reporter, uint64_t began,
			    const char *location)
{
	if (reporter->open)
		send_event(reporter,
			   &(struct omr_report_event){OMR_REPORT_EVENT_CALL, (uint32_t)gettid(),
						      .began = began,
						      .location = omr_source_location(location)});
}

void omr_reporter_send_wait(struct omr_reporter_client *reporter, uint64_t began, uint64_t ended,
			    enum omr_wait_reason reason, const char *location)
{
	if (!reporter->open)
		return;
	send_event(reporter,
		   &(struct omr_report_event){OMR_REPORT_EVENT_WAIT, (uint32_t)gettid(),
					      .began = began, .time = ended, .reason = reason,
					      .location = omr_source_location(location)});
	/* Totals follow each wait, so that the report of a killed program is nearly complete. */
	send_totals(reporter);
}

void omr_reporter_send_request(struct omr_reporter_client *reporter, uint32_t device,
			       const struct omr_request_info *request, const char *kernel,
			       const char *location)
{
	struct omr_report_event event;

	if (!reporter->open || !(request->upload || request->download || kernel))
		return;
	event = (struct omr_report_event){OMR_REPORT_EVENT_REQUEST, .device = device,
					  .request = *request,
					  .location = omr_source_location(location)};
	event.request.has_kernel = kernel;
	snprintf(event.name.text, sizeof(event.name.text), "%s", kernel ? kernel : "");
	send_event(reporter, &event);
}

void omr_reporter_send_received(struct omr_reporter_client *reporter, uint32_t device,
				uint64_t request)
{
	if (reporter->open)
		send_event(reporter,
			   &(struct omr_report_event){OMR_REPORT_EVENT_RECEIVED, .device = device,
						      .request.id = request});
}

void omr_reporter_send_timing(struct omr_reporter_client *reporter, uint32_t device,
			      const Omr__Timing *timing, uint64_t round_trip)
{
	struct omr_timing_info info = {
		.kind = timing->kind,
		.request = timing->request,
		.last_request = timing->last_request,
		.launches = timing->launches,
		.begin = timing->begin,
		.duration = timing->duration,
		.round_trip = round_trip,
	};

	if (reporter->open)
		send_event(reporter, &(struct omr_report_event){OMR_REPORT_EVENT_TIMING,
								.device = device, .timing = info});
}
