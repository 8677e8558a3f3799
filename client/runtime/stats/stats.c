#include "client/runtime/stats/stats.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "client/runtime/debug/call_site.h"
#include "core/os/stderr.h"
#include "core/util/units.h"

#define LONG_RUN (10 * OMR_SECOND)

/*
 * The timer is one word, so that it needs no lock. Its low bits count the waits in progress. The
 * rest is microseconds: the total so far, less the time at which it last started if it runs.
 */
#define TICK (UINT64_C(1) << 16)

static uint64_t run_began; /* when this process started, or was forked from one with a session */
static bool forked;
/* When the thread's last wait ended. Other models may allocate at first use. */
static _Thread_local uint64_t waited_until __attribute__((tls_model("initial-exec")));

/* Another library's constructor may offload before this one runs. */
__attribute__((constructor)) static void begin_run(void)
{
	if (!run_began)
		run_began = omr_now();
}

bool omr_stats_open(struct omr_stats *stats, const struct omr_report_options *options,
		    const struct omr_shm *link, const char *directory, struct omr_error *err)
{
	struct omr_report_event event = {.kind = OMR_REPORT_EVENT_START};

	begin_run();
	stats->options = *options;
	stats->link = link;
	omr_progress_init(&stats->progress);
	if (!omr_reporter_open(&stats->reporter, options, directory, forked, err))
		return false;
	event.began = run_began;
	snprintf(event.name.text, sizeof(event.name.text), "%s", program_invocation_short_name);
	omr_reporter_send(&stats->reporter, &event);
	return true;
}

void omr_stats_add_device(struct omr_stats *stats, const struct omr_remote_device *device)
{
	struct omr_report_event event = {OMR_REPORT_EVENT_DEVICE, .device = stats->device_count};

	stats->devices[stats->device_count++] = &device->channel->state->link.stats;
	stats->progress.channels[stats->progress.device_count++] = device->channel;
	snprintf(event.name.text, sizeof(event.name.text), "%s at %s", device->device->name,
		 device->server);
	omr_reporter_send(&stats->reporter, &event);
}

void omr_stats_after_fork(struct omr_stats *inherited)
{
	omr_reporter_detach(&inherited->reporter);
	run_began = omr_now();
	forked = true;
}

static uint64_t ticks(uint64_t time)
{
	return time / OMR_MICROSECOND * TICK;
}

/* Returns the nanoseconds during which at least one thread has waited. */
static uint64_t time_waited(const struct omr_stats *stats)
{
	uint64_t word = stats->timer;

	return (word % TICK ? word + ticks(omr_now()) : word) / TICK * OMR_MICROSECOND;
}

static void send_totals(struct omr_stats *stats)
{
	struct omr_report_event event = {OMR_REPORT_EVENT_TOTALS,
					 .totals.waited = time_waited(stats)};
	struct omr_run_stats *totals = &event.totals;

	for (size_t i = 0; i < stats->link->count; i++) {
		const struct omr_link_stats *link = &stats->link->channels[i].state->link.stats;

		totals->sent += link->sent;
		totals->received += link->received;
		totals->round_trip = omr_max(totals->round_trip, link->round_trip);
	}
	omr_reporter_send(&stats->reporter, &event);
}

void omr_stats_close(struct omr_stats *stats)
{
	if (stats->reporter.open)
		send_totals(stats);
	omr_reporter_close(&stats->reporter);
}

void omr_stats_print_hint(const struct omr_stats *stats)
{
	uint64_t waited = time_waited(stats), ran = omr_now() - run_began;
	uint64_t lost = waited - omr_min(waited, stats->in_kernels);
	size_t worst = OMR_REASON_CONNECTION;

	if (stats->options.mode != OMR_REPORT_HINT || stats->options.json_file || ran <= LONG_RUN ||
	    lost <= ran / 2)
		return;
	for (size_t reason = worst; reason < OMR_REASON_COUNT; reason++)
		if (stats->lost[reason] > stats->lost[worst])
			worst = reason;
	omr_print_notice("kernels' own time aside, this run waited for %" PRIu64
			 "%% of its %s, mostly %s. %s `omp-remote run --report` shows where.",
			 100 * lost / ran, omr_duration_text(ran).text,
			 omr_wait_reasons[worst].cause, omr_wait_reasons[worst].remedy);
}

void omr_stats_end_call(struct omr_stats *stats, uint64_t began, const char *location)
{
	if (began)
		omr_reporter_send(&stats->reporter,
				  &(struct omr_report_event){
					  OMR_REPORT_EVENT_CALL, (uint32_t)gettid(), .began = began,
					  .location = omr_source_location(location)});
	omr_progress_hide(&stats->progress);
}

/* Returns the kernel time of the busiest device since the last call. */
static uint64_t take_kernel_time(struct omr_stats *stats)
{
	uint64_t most = 0;

	for (uint32_t i = 0; i < stats->device_count; i++) {
		uint64_t total = stats->devices[i]->kernel_time;
		uint64_t before = atomic_exchange(&stats->kernel_time_counted[i], total);

		most = omr_max(most, total - omr_min(total, before));
	}
	return most;
}

uint64_t omr_stats_begin_wait(struct omr_stats *stats)
{
	uint64_t word = stats->timer, now;

	/* Kernels that ran while no thread was waiting do not count. */
	if (word % TICK == 0)
		take_kernel_time(stats);
	do
		now = omr_now();
	while (!atomic_compare_exchange_weak(&stats->timer, &word,
					     word + 1 - (word % TICK == 0 ? ticks(now) : 0)));
	return now;
}

static void publish_wait(struct omr_stats *stats, uint64_t began, uint64_t ended,
			 enum omr_wait_reason reason, const char *location)
{
	struct omr_report_event event = {
		OMR_REPORT_EVENT_WAIT, (uint32_t)gettid(),
		.began = began,	       .time = ended,
		.reason = reason,      .location = omr_source_location(location)};

	omr_reporter_send(&stats->reporter, &event);
	if (stats->options.log_waits) {
		omr_call_site_resolve(event.location.text, sizeof(event.location.text));
		omr_print_notice("waited %" PRIu64 " us for %s%s%s",
				 (ended - began) / OMR_MICROSECOND, omr_wait_reasons[reason].word,
				 event.location.text[0] ? " at " : "", event.location.text);
	}
	/* Totals follow each wait, so that the report of a killed program is nearly complete. */
	send_totals(stats);
}

void omr_stats_end_wait(struct omr_stats *stats, uint64_t began, enum omr_wait_reason reason,
			const char *location)
{
	uint64_t kernels = take_kernel_time(stats), word = stats->timer, now;

	do
		now = omr_now();
	while (!atomic_compare_exchange_weak(&stats->timer, &word,
					     word - 1 + (word % TICK == 1 ? ticks(now) : 0)));
	/* A thread that waits for several devices at once spends the time only once. */
	began = omr_max(began, waited_until);
	waited_until = now;
	kernels = omr_min(kernels, now - began);
	stats->in_kernels += kernels;
	stats->lost[reason] += now - began - kernels;
	omr_progress_hide(&stats->progress);
	if (stats->options.log_waits || stats->reporter.open)
		publish_wait(stats, began, now, reason, location);
}

static void send_request(struct omr_stats *stats, enum omr_report_event_kind kind,
			 const struct omr_request_stats *request)
{
	const Omr__Request *message = request->message;
	struct omr_report_event event = {
		kind,
		.device = request->device,
		.request = {message->id, message->upload_size, request->download_size,
			    .is_image = message->body_case == OMR__REQUEST__BODY_LOAD,
			    .has_kernel = request->kernel},
		.location = omr_source_location(request->location),
	};

	snprintf(event.name.text, sizeof(event.name.text), "%s",
		 request->kernel ? request->kernel : "");
	omr_reporter_send(&stats->reporter, &event);
}

_Atomic uint64_t *omr_stats_request(struct omr_stats *stats, enum omr_request_stage stage,
				    const struct omr_request_stats *request)
{
	uint64_t upload = request->message->upload_size, download = request->download_size;

	switch (stage) {
	case OMR_REQUEST_SENDING:
		if (stats->reporter.open && (upload || download || request->kernel))
			send_request(stats, OMR_REPORT_EVENT_REQUEST, request);
		break;
	case OMR_REQUEST_UPLOADING:
		return omr_progress_begin_upload(&stats->progress, request->device, upload);
	case OMR_REQUEST_SENT:
		omr_progress_end_upload(&stats->progress, request->device);
		break;
	case OMR_REQUEST_DOWNLOADING:
		return omr_progress_begin_download(&stats->progress, download);
	case OMR_REQUEST_ANSWERED:
		if (stats->reporter.open && download)
			send_request(stats, OMR_REPORT_EVENT_RECEIVED, request);
		break;
	}
	return NULL;
}

void omr_stats_timing(struct omr_stats *stats, uint32_t device, const Omr__Timing *timing)
{
	omr_reporter_send(&stats->reporter,
			  &(struct omr_report_event){
				  OMR_REPORT_EVENT_TIMING, .device = device,
				  .timing = {*timing, stats->devices[device]->round_trip}});
}
