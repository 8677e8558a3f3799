#include "client/reporter/report.h"

#include <inttypes.h>
#include <string.h>

#include "core/os/stderr.h"
#include "core/util/clock.h"
#include "core/util/text.h"
#include "core/util/units.h"

#define INDENT "              "

enum {
	SITES_SHOWN = 5,
	VARIABLES_SHOWN = 3,
	KERNELS_SHOWN = 5,
};

static struct omr_text duration(uint64_t nanoseconds)
{
	bool brief = nanoseconds < OMR_SECOND;

	if (nanoseconds < 100 * OMR_MICROSECOND)
		return omr_text_format("%.2f us", (double)nanoseconds / (double)OMR_MICROSECOND);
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

/* Prints what else a site's time went on, where that is at least a tenth of it. */
static void print_parts(const struct omr_wait_totals *totals)
{
	const struct {
		uint64_t time;
		const char *what;
	} parts[] = {{totals->kernels, "kernels"},
		     {totals->upload, "uploads"},
		     {totals->outage, "a lost connection"}};
	struct omr_text line = {""};

	for (size_t i = 0; i < OMR_LENGTH(parts); i++)
		if (parts[i].time > totals->time / 10)
			omr_text_append(&line, "%s%s for %s", line.text[0] ? ", " : "",
					duration(parts[i].time).text, parts[i].what);
	if (line.text[0])
		fprintf(stderr, INDENT "of which %s\n", line.text);
}

static void print_variables(const struct omr_wait_site *site)
{
	for (size_t i = 0; i < omr_min(site->variables.count, VARIABLES_SHOWN); i++) {
		const struct omr_site_variable *variable = &site->variables.at[i];

		fprintf(stderr, INDENT "%s: %s%s, %s, %s\n",
			variable->name.text[0] ? omr_text_escaped(variable->name.text).text
					       : "a variable",
			omr_size_text(variable->info.bytes / variable->count).text,
			variable->count > 1 ? " each time" : "",
			variable->info.is_implicit ? "implicit" : "explicit",
			variable->info.has_changed ? "changed" : "unchanged");
	}
	if (site->variables.count > VARIABLES_SHOWN)
		fprintf(stderr, INDENT "and %zu more\n", site->variables.count - VARIABLES_SHOWN);
}

static void print_site(const struct omr_summary *summary, const struct omr_wait_site *site)
{
	const char *cause = omr_wait_reasons[site->reason].cause;

	fprintf(stderr, "  %10s  ", duration(site->totals.time).text);
	if (site->location.text[0])
		fprintf(stderr, "%s%s ", omr_wait_lacks_location(site->reason) ? "after " : "",
			omr_text_escaped(site->location.text).text);
	if (site->totals.count == 1)
		fprintf(stderr, "waited once %s\n", cause);
	else
		fprintf(stderr, "waited %" PRIu64 " times %s\n", site->totals.count, cause);
	print_parts(&site->totals);
	print_variables(site);
	fprintf(stderr, INDENT "%s\n",
		omr_text_escaped(omr_summary_remedy(summary, site).text).text);
}

static void print_kernels(const struct omr_kernel_table *table)
{
	if (table->rows.count)
		fprintf(stderr, "The longest kernels:\n  %10s  %9s  %10s  %15s\n", "in all",
			"launches", "each", "teams x threads");
	for (size_t i = 0; i < omr_min(table->rows.count, KERNELS_SHOWN); i++) {
		const struct omr_kernel_row *row = table->rows.at[i];
		bool has_line = strchr(row->location.text, ':');

		fprintf(stderr, "  %10s  %9" PRIu64 "  %10s  %15s  %s\n", duration(row->time).text,
			row->launches, duration(row->time / row->launches).text,
			row->teams ? omr_text_format("%" PRIu64 " x %" PRIu64, row->teams,
						     row->threads)
					     .text
				   : "-",
			omr_text_escaped(has_line ? row->location.text : row->name.text).text);
	}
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
	fprintf(stderr, OMR_NOTICE_PREFIX "report on %s (%sprocess %u), which ran for %s\n",
		omr_text_escaped(summary->program.text).text,
		summary->start.rank < 0 ? ""
					: omr_text_format("rank %d, ", summary->start.rank).text,
		process, duration(summary->ended - summary->began).text);
	print_times(summary, &stats);
	print_bytes(&summary->totals, &stats);
	fprintf(stderr, "The longest waits%s:\n",
		lacks_source_lines(summary) ? " (build with -g to see their source lines)" : "");
	for (size_t i = 0; i < omr_min(summary->sites.count, SITES_SHOWN); i++)
		print_site(summary, summary->sites.at[i]);
	print_limit_of_gain(summary);
	print_kernels(&summary->kernels);
	fflush(stderr);
}
