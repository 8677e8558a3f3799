#include "client/runtime/stats/wait_stats.h"

#include <inttypes.h>

#include "core/os/stderr.h"
#include "core/util/array.h"
#include "core/util/clock.h"
#include "core/util/units.h"

#define LONG_RUN (10 * OMR_SECOND)

/*
 * The timer is one word, so that it needs no lock. Its low bits count the waits in progress. The
 * rest is microseconds: the total so far, less the time at which it last started if it runs.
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

uint64_t omr_wait_stats_total(const struct omr_wait_stats *stats)
{
	uint64_t word = stats->timer;

	return (word % TICK ? word + ticks(omr_now()) : word) / TICK * OMR_MICROSECOND;
}

bool omr_wait_stats_is_waiting(const struct omr_wait_stats *stats)
{
	return stats->timer % TICK;
}

uint64_t omr_wait_stats_begin(struct omr_wait_stats *stats)
{
	uint64_t word = stats->timer, now;

	do
		now = omr_now();
	while (!atomic_compare_exchange_weak(&stats->timer, &word,
					     word + 1 - (word % TICK == 0 ? ticks(now) : 0)));
	return now;
}

uint64_t omr_wait_stats_end(struct omr_wait_stats *stats)
{
	uint64_t word = stats->timer, now;

	do
		now = omr_now();
	while (!atomic_compare_exchange_weak(&stats->timer, &word,
					     word - 1 + (word % TICK == 1 ? ticks(now) : 0)));
	return now;
}

void omr_wait_stats_print_hint(const struct omr_wait_stats *stats)
{
	uint64_t waited = omr_wait_stats_total(stats), ran = omr_now() - run_began;
	uint64_t lost = waited - omr_min(waited, stats->in_kernels);
	size_t worst = OMR_REASON_CONNECTION;

	if (ran <= LONG_RUN || lost <= ran / 2)
		return;
	for (size_t reason = worst; reason < OMR_REASON_COUNT; reason++)
		if (stats->lost[reason] > stats->lost[worst])
			worst = reason;
	omr_print_notice("kernels' own time aside, this run waited for %" PRIu64
			 "%% of its %s, mostly %s. %s `omp-remote run --report` shows where.",
			 100 * lost / ran, omr_duration_text(ran).text,
			 omr_wait_reasons[worst].cause, omr_wait_reasons[worst].remedy);
}
