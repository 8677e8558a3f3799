#include "client/runtime/stats/stats.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "client/runtime/debug/call_site.h"
#include "core/config/env.h"
#include "core/os/stderr.h"
#include "core/util/units.h"

#define LONG_RUN (10 * OMR_SECOND)
#define LARGE_UPLOAD (64 << 10) /* anything less crosses within its request's round trip */

/*
 * The timer is one word, so that it needs no lock. Its low bits count the waits in progress. The
 * rest is microseconds: the total so far, less the time at which it last started if it runs.
 */
#define TICK (UINT64_C(1) << 16)

static uint64_t run_began; /* when this process started, or was forked from one with a session */
static bool forked;
/* This thread's waits. Other models may allocate at first use. */
static _Thread_local struct {
	uint64_t last_ended;
	uint64_t kernels, outage; /* the devices' sums, when the present wait began */
	bool is_shared;		  /* another thread was waiting then */
} own_wait __attribute__((tls_model("initial-exec")));

/* Another library's constructor may offload before this one runs. */
__attribute__((constructor)) static void begin_run(void)
{
	if (!run_began)
		run_began = omr_now();
}

/* Returns the rank that an MPI launcher has given this process, or -1. */
static int32_t find_rank(void)
{
	static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
						"MV2_COMM_WORLD_RANK", "PALS_RANKID"};
	const char *tasks = omr_env_get("SLURM_STEP_NUM_TASKS"), *value = NULL;
	uint64_t rank;

	for (size_t i = 0; !value && i < OMR_LENGTH(variables); i++)
		value = omr_env_get(variables[i]);
	if (!value && tasks && !omr_env_equals(tasks, "1"))
		value = omr_env_get("SLURM_PROCID");
	return value && omr_parse_number(value, INT32_MAX, &rank) ? (int32_t)rank : -1;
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
	event.start = stats->start =
		(struct omr_start_info){find_rank(), getenv(OMR_ON_NODE_VARIABLE)};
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
	uint64_t lost = waited - omr_min(waited, stats->in_kernels + stats->in_outages);
	struct omr_wait_facts worst = {.is_on_node = stats->start.is_on_node};
	char run[32] = "this run";

	if (stats->options.mode != OMR_REPORT_HINT || stats->options.json_file || ran <= LONG_RUN ||
	    lost <= ran / 2)
		return;
	for (enum omr_wait_reason reason = OMR_REASON_CONNECTION; reason < OMR_REASON_COUNT;
	     reason++)
		if (stats->lost[reason].time >= worst.totals.time) {
			worst.reason = reason;
			worst.totals = (struct omr_wait_totals){
				omr_max(stats->lost[reason].count, 1), stats->lost[reason].time,
				.avoidable = stats->lost[reason].avoidable};
		}
	if (stats->start.rank >= 0)
		snprintf(run, sizeof(run), "rank %d", stats->start.rank);
	omr_print_notice(
		"kernels' own time aside, %s waited for %" PRIu64
		"%% of its %s, mostly %s. %s `omp-remote run --report` shows where, and may know a simpler remedy.",
		run, 100 * lost / ran, omr_duration_text(ran).text,
		omr_wait_reasons[worst.reason].cause, omr_remedy_choose(&worst).text);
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

/* Returns how far `total` has grown since the last call with that `counted`. */
static uint64_t take_growth(uint64_t total, _Atomic uint64_t *counted)
{
	return total - omr_min(total, atomic_exchange(counted, total));
}

/* Returns the longest kernel time and the longest outage of any device, since the last call. */
static struct omr_wait_totals take_device_times(struct omr_stats *stats)
{
	struct omr_wait_totals most = {0};

	for (uint32_t i = 0; i < stats->device_count; i++) {
		const struct omr_link_stats *device = stats->devices[i];

		most.kernels = omr_max(most.kernels, take_growth(device->kernel_time,
								 &stats->kernel_time_counted[i]));
		most.outage = omr_max(most.outage,
				      take_growth(device->outage, &stats->outage_counted[i]));
	}
	return most;
}

/* Returns how far the devices' times have grown in all, since this thread's last call. */
static struct omr_wait_totals take_own_device_times(const struct omr_stats *stats)
{
	uint64_t kernels = 0, outage = 0;
	struct omr_wait_totals growth = {0};

	for (uint32_t i = 0; i < stats->device_count; i++) {
		kernels += stats->devices[i]->kernel_time;
		outage += stats->devices[i]->outage;
	}
	growth.kernels = kernels - omr_min(kernels, own_wait.kernels);
	growth.outage = outage - omr_min(outage, own_wait.outage);
	own_wait.kernels = kernels;
	own_wait.outage = outage;
	return growth;
}

uint64_t omr_stats_begin_wait(struct omr_stats *stats)
{
	uint64_t word = stats->timer, now;

	take_own_device_times(stats);
	own_wait.is_shared = word % TICK;
	/* Kernels that ran while no thread was waiting do not count. */
	if (word % TICK == 0)
		take_device_times(stats);
	do
		now = omr_now();
	while (!atomic_compare_exchange_weak(&stats->timer, &word,
					     word + 1 - (word % TICK == 0 ? ticks(now) : 0)));
	return now;
}

static void publish_wait(struct omr_stats *stats, const struct omr_wait *wait,
			 const struct omr_wait_totals *totals, uint64_t ended)
{
	struct omr_report_event event = {
		OMR_REPORT_EVENT_WAIT,		 (uint32_t)gettid(),
		.began = ended - totals->time,	 .time = ended,
		.wait = {wait->reason, *totals}, .location = omr_source_location(wait->location)};

	snprintf(event.name.text, sizeof(event.name.text), "%s",
		 wait->silent_call ? wait->silent_call : "");
	omr_reporter_send(&stats->reporter, &event);
	if (stats->options.log_waits) {
		omr_call_site_resolve(event.location.text, sizeof(event.location.text));
		omr_print_notice("waited %" PRIu64 " us for %s%s%s", totals->time / OMR_MICROSECOND,
				 omr_wait_reasons[wait->reason].word,
				 event.location.text[0] ? " at " : "", event.location.text);
	}
	/* Totals follow each wait, so that the report of a killed program is nearly complete. */
	send_totals(stats);
}

/* Returns what a wait spent on uploads, given the time until its answer that nothing else explains.
 */
static uint64_t take_upload_time(struct omr_stats *stats, enum omr_wait_reason reason,
				 uint64_t unexplained)
{
	uint64_t round_trip = 0;

	if (reason == OMR_REASON_WINDOW || reason == OMR_REASON_QUEUE || reason == OMR_REASON_IMAGE)
		return 0;
	for (uint32_t i = 0; i < stats->device_count; i++)
		round_trip = omr_max(round_trip, stats->devices[i]->round_trip);
	return atomic_exchange(&stats->uploaded, 0) >= LARGE_UPLOAD
		       ? unexplained - omr_min(unexplained, round_trip)
		       : 0;
}

static void set_parts(struct omr_wait_totals *totals, uint64_t kernels, uint64_t outage)
{
	totals->kernels = omr_min(kernels, totals->time);
	totals->outage = omr_min(outage, totals->time - totals->kernels);
}

uint64_t omr_stats_end_wait(struct omr_stats *stats, const struct omr_wait *wait)
{
	struct omr_wait_totals totals = take_device_times(stats),
			       own = take_own_device_times(stats);
	uint64_t word = stats->timer, now, explained;

	do
		now = omr_now();
	while (!atomic_compare_exchange_weak(&stats->timer, &word,
					     word - 1 + (word % TICK == 1 ? ticks(now) : 0)));
	totals.count = 1;
	totals.avoidable = wait->is_avoidable;
	/* A thread that waits for several devices at once spends the time only once. */
	totals.time = now - omr_max(wait->began, own_wait.last_ended);
	own_wait.last_ended = now;
	set_parts(&totals, totals.kernels, totals.outage);
	stats->in_kernels += totals.kernels;
	stats->in_outages += totals.outage;
	/* The run counts a kernel once, but every thread that waited meanwhile was held up by it.
	 */
	if (own_wait.is_shared || word % TICK > 1)
		set_parts(&totals, omr_max(totals.kernels, own.kernels),
			  omr_max(totals.outage, own.outage));
	explained = totals.kernels + totals.outage +
		    (wait->download_began ? now - wait->download_began : 0);
	totals.upload = take_upload_time(stats, wait->reason,
					 totals.time - omr_min(totals.time, explained));

	stats->lost[OMR_REASON_WINDOW].time += totals.upload;
	stats->lost[wait->reason].time += omr_wait_time_on_link(&totals);
	stats->lost[wait->reason].count++;
	stats->lost[wait->reason].avoidable += totals.avoidable;
	omr_progress_hide(&stats->progress);
	if (stats->options.log_waits || stats->reporter.open)
		publish_wait(stats, wait, &totals, now);
	return totals.time;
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
		if (request->message->body_case != OMR__REQUEST__BODY_LOAD)
			stats->uploaded += upload;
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
