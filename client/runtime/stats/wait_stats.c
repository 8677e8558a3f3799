#include "client/runtime/stats/wait_stats.h"

#include <inttypes.h>
#include <stdio.h>

#include "client/runtime/api/call.h"
#include "core/os/stderr.h"
#include "core/util/array.h"
#include "core/util/units.h"

#define LONG_RUN (10 * OMR_SECOND)

/*
 * The stopwatch is one word, so that it needs no lock. Its low bits count the waits in progress.
 * The rest is microseconds: the total so far, less the time at which it last started if it runs.
 */
#define TICK (UINT64_C(1) << 16)

static uint64_t run_began;

void omr_wait_stats_restart_run(void)
{
	run_began = omr_now();
}

/* Another library's constructor may offload before this one runs. */
__attribute__((constructor)) uint64_t omr_wait_stats_run_start(void)
{
	if (!run_began)
		omr_wait_stats_restart_run();
	return run_began;
}

static uint64_t ticks(uint64_t time)
{
	return time / OMR_MICROSECOND * TICK;
}

uint64_t omr_wait_stats_total(const struct omr_client_session *session)
{
	uint64_t word = session->waits.timer;

	return (word % TICK ? word + ticks(omr_now()) : word) / TICK * OMR_MICROSECOND;
}

/* Of the busiest device, since the last call. */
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
	uint64_t word = session->waits.timer, now;

	/* Those kernels kept nobody waiting. */
	if (word % TICK == 0)
		take_kernel_time(session);

	do
		now = omr_now();
	while (!atomic_compare_exchange_weak(&session->waits.timer, &word,
					     word + 1 - (word % TICK == 0 ? ticks(now) : 0)));
	return now;
}

static uint64_t stop_timer(struct omr_client_session *session)
{
	uint64_t word = session->waits.timer, now;

	do
		now = omr_now();
	while (!atomic_compare_exchange_weak(&session->waits.timer, &word,
					     word - 1 + (word % TICK == 1 ? ticks(now) : 0)));
	return now;
}

static void log_wait(uint64_t length, enum omr_wait_reason reason, const char *location)
{
	struct omr_short_string where = omr_source_location(location);
	char line[512];

	snprintf(line, sizeof(line), "waited %" PRIu64 " us for %s%s%s", length / OMR_MICROSECOND,
		 omr_wait_reasons[reason].word, where.text[0] ? " at " : "", where.text);
	omr_print_stderr("omp-remote: ", line);
}

void omr_wait_end(struct omr_client_session *session, uint64_t began, enum omr_wait_reason reason,
		  const char *location)
{
	uint64_t kernels = take_kernel_time(session), now = stop_timer(session);

	/* A thread that waits for several devices at once spends the time only once. */
	began = omr_max(began, omr_thread.waited_until);
	omr_thread.waited_until = now;
	kernels = omr_min(kernels, now - began);
	session->waits.in_kernels += kernels;
	session->waits.lost[reason] += now - began - kernels;
	omr_progress_hide(session);
	if (session->settings.log_waits)
		log_wait(now - began, reason, location);
	omr_reporter_send_wait(session, began, now, reason, location);
}

void omr_wait_stats_print_hint(const struct omr_client_session *session)
{
	uint64_t waited = omr_wait_stats_total(session), ran = omr_now() - run_began;
	uint64_t lost = waited - omr_min(waited, session->waits.in_kernels);
	size_t worst = OMR_REASON_CONNECTION;
	char line[512];

	if (session->settings.report != OMR_REPORT_HINT || session->settings.json_file ||
	    ran <= LONG_RUN || lost <= ran / 2)
		return;
	for (size_t reason = worst; reason < OMR_REASON_COUNT; reason++)
		if (session->waits.lost[reason] > session->waits.lost[worst])
			worst = reason;
	snprintf(line, sizeof(line),
		 "kernels' own time aside, this run waited for %" PRIu64
		 "%% of its %s, mostly %s. %s `omp-remote run --report` shows where.",
		 100 * lost / ran, omr_duration_text(ran).text, omr_wait_reasons[worst].cause,
		 omr_wait_reasons[worst].remedy);
	omr_print_stderr("omp-remote: ", line);
}
