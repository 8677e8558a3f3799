#include "client/reporter/report.h"

#include <inttypes.h>
#include <string.h>

#include "core/os/stderr.h"
#include "core/util/clock.h"
#include "core/util/text.h"
#include "core/util/units.h"

enum {
	SITES_SHOWN = 5
};

static struct omr_text duration(uint64_t nanoseconds)
{
	bool brief = nanoseconds < OMR_SECOND;

	return omr_text_format("%.2f %s",
			       (double)nanoseconds / (double)(brief ? OMR_MILLISECOND : OMR_SECOND),
			       brief ? "ms" : "s");
}

static uint64_t percent_of_run(const struct omr_summary *summary, uint64_t time)
{
	return 100 * time / omr_max(summary->ended - summary->began, 1);
}

static void print_times(const struct omr_summary *summary, const struct omr_timeline_stats *stats)
{
	const struct omr_run_stats *totals = &summary->totals;
	const uint64_t *time = stats->time;

	fprintf(stderr, "  in kernels   %10s   %" PRIu64 " launch%s, as measured on the device\n",
		duration(time[OMR_TRACK_KERNELS]).text, stats->launches,
		stats->launches == 1 ? "" : "es");
	fprintf(stderr, "  on the wire  %10s   %s up and %s down; a round trip takes %s\n",
		duration(time[OMR_TRACK_UP] + time[OMR_TRACK_DOWN]).text,
		duration(time[OMR_TRACK_UP]).text, duration(time[OMR_TRACK_DOWN]).text,
		duration(totals->round_trip).text);
	fprintf(stderr, "  waiting      %10s   %" PRIu64 "%% of the run, in %" PRIu64 " wait%s\n",
		duration(totals->waited).text, percent_of_run(summary, totals->waited),
		summary->waits, summary->waits == 1 ? "" : "s");
}

static void print_bytes(const struct omr_run_stats *totals, const struct omr_timeline_stats *stats)
{
	fprintf(stderr, "  mapped to    %10s   and %s of device code; %s sent\n",
		omr_size_text(stats->mapped_to).text, omr_size_text(stats->images).text,
		omr_size_text(totals->sent).text);
	fprintf(stderr, "  mapped from  %10s   %s received\n",
		omr_size_text(stats->mapped_from).text, omr_size_text(totals->received).text);
}

static void print_site(const struct omr_wait_site *site)
{
	const struct omr_wait_reason_text *reason = &omr_wait_reasons[site->reason];

	fprintf(stderr, "  %10s  ", duration(site->time).text);
	if (site->location.text[0])
		fprintf(stderr, "%s%s ", omr_wait_lacks_location(site->reason) ? "after " : "",
			omr_text_escaped(site->location.text).text);
	if (site->count == 1)
		fprintf(stderr, "waited once %s\n", reason->cause);
	else
		fprintf(stderr, "waited %" PRIu64 " times %s\n", site->count, reason->cause);
	fprintf(stderr, "  %10s  %s\n", "", reason->remedy);
}

static bool lacks_source_lines(const struct omr_summary *summary)
{
	for (size_t i = 0; i < summary->sites.count; i++)
		if (strchr(summary->sites.at[i]->location.text, ':'))
			return false;
	return true;
}

/* Warns if kernels fill most of the run: a wait includes them, so overstates the possible gain. */
static void print_limit_of_gain(const struct omr_summary *summary)
{
	uint64_t busiest = 0;

	for (uint32_t i = 0; i < summary->device_count; i++)
		busiest = omr_max(busiest, summary->devices[i].stats.time[OMR_TRACK_KERNELS]);
	if (percent_of_run(summary, busiest) >= 50)
		fprintf(stderr,
			"Kernels kept a device busy for %" PRIu64
			"%% of the run; these remedies can save only the rest.\n",
			percent_of_run(summary, busiest));
}

void omr_report_print(const struct omr_summary *summary, uint32_t process)
{
	static char screen[16 << 10];
	struct omr_timeline_stats stats = omr_summary_total_stats(summary);

	/* Write the report in one piece, since other processes may be printing theirs. */
	setvbuf(stderr, screen, _IOFBF, sizeof(screen));
	fprintf(stderr, OMR_NOTICE_PREFIX "report on %s (process %u), which ran for %s\n",
		omr_text_escaped(summary->program.text).text, process,
		duration(summary->ended - summary->began).text);
	print_times(summary, &stats);
	print_bytes(&summary->totals, &stats);
	fprintf(stderr, "The longest waits%s:\n",
		lacks_source_lines(summary) ? " (build with -g to see their source lines)" : "");
	for (size_t i = 0; i < omr_min(summary->sites.count, SITES_SHOWN); i++)
		print_site(summary->sites.at[i]);
	print_limit_of_gain(summary);
	fflush(stderr);
}
