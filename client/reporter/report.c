#include "client/reporter/report.h"

#include <inttypes.h>
#include <string.h>

#include "core/util/clock.h"
#include "core/util/text.h"
#include "core/util/units.h"

enum {
	LINES_SHOWN = 5
};

struct shown {
	char text[4 * sizeof(struct omr_short_string)];
};

static struct shown escaped(const struct omr_short_string *phrase)
{
	struct shown shown;

	omr_text_escape(shown.text, sizeof(shown.text), phrase->text, strlen(phrase->text));
	return shown;
}

static struct omr_short_string duration(uint64_t nanoseconds)
{
	bool brief = nanoseconds < OMR_SECOND;
	struct omr_short_string phrase;

	snprintf(phrase.text, sizeof(phrase.text), "%.2f %s",
		 (double)nanoseconds / (double)(brief ? OMR_MILLISECOND : OMR_SECOND),
		 brief ? "ms" : "s");
	return phrase;
}

static uint64_t percent_of_run(const struct omr_summary *ledger, uint64_t time)
{
	return 100 * time / omr_max(ledger->ended - ledger->began, 1);
}

static void print_times(const struct omr_summary *ledger, const struct omr_timeline_stats *work)
{
	const struct omr_run_stats *totals = &ledger->totals;
	const uint64_t *time = work->time;

	fprintf(stderr, "  in kernels   %10s   %" PRIu64 " launch%s, as measured on the device\n",
		duration(time[OMR_TRACK_KERNELS]).text, work->launches,
		work->launches == 1 ? "" : "es");
	fprintf(stderr, "  on the wire  %10s   %s up and %s down; a round trip takes %s\n",
		duration(time[OMR_TRACK_UP] + time[OMR_TRACK_DOWN]).text,
		duration(time[OMR_TRACK_UP]).text, duration(time[OMR_TRACK_DOWN]).text,
		duration(totals->round_trip).text);
	fprintf(stderr, "  waiting      %10s   %" PRIu64 "%% of the run, in %" PRIu64 " wait%s\n",
		duration(totals->waited).text, percent_of_run(ledger, totals->waited),
		ledger->waits, ledger->waits == 1 ? "" : "s");
}

static void print_bytes(const struct omr_run_stats *totals, const struct omr_timeline_stats *work)
{
	fprintf(stderr, "  mapped to    %10s   and %s of device code; %s sent\n",
		omr_size_text(work->mapped_to).text, omr_size_text(work->images).text,
		omr_size_text(totals->sent).text);
	fprintf(stderr, "  mapped from  %10s   %s received\n",
		omr_size_text(work->mapped_from).text, omr_size_text(totals->received).text);
}

static void print_line(const struct omr_wait_site *line)
{
	const struct omr_wait_reason_text *reason = &omr_wait_reasons[line->reason];

	fprintf(stderr, "  %10s  ", duration(line->time).text);
	if (line->location.text[0])
		fprintf(stderr, "%s%s ", omr_wait_lacks_location(line->reason) ? "after " : "",
			escaped(&line->location).text);
	if (line->count == 1)
		fprintf(stderr, "waited once %s\n", reason->cause);
	else
		fprintf(stderr, "waited %" PRIu64 " times %s\n", line->count, reason->cause);
	fprintf(stderr, "  %10s  %s\n", "", reason->remedy);
}

static bool lacks_source_lines(const struct omr_summary *ledger)
{
	for (size_t i = 0; i < ledger->lines.count; i++)
		if (strchr(ledger->lines.at[i]->location.text, ':'))
			return false;
	return true;
}

/* A wait includes the kernels ahead of it, so its length may promise too much. */
static void print_limit_of_gain(const struct omr_summary *ledger)
{
	uint64_t busiest = 0;

	for (uint32_t i = 0; i < ledger->device_count; i++)
		busiest = omr_max(busiest, ledger->devices[i].work.time[OMR_TRACK_KERNELS]);
	if (percent_of_run(ledger, busiest) >= 50)
		fprintf(stderr,
			"Kernels kept a device busy for %" PRIu64
			"%% of the run; these remedies can save only the rest.\n",
			percent_of_run(ledger, busiest));
}

void omr_report_print(const struct omr_summary *ledger, uint32_t process)
{
	static char screen[16 << 10];
	struct omr_timeline_stats work = omr_summary_total_stats(ledger);

	/* In one piece, since other processes of the job may be printing theirs. */
	setvbuf(stderr, screen, _IOFBF, sizeof(screen));
	fprintf(stderr, "omp-remote: report on %s (process %u), which ran for %s\n",
		escaped(&ledger->program).text, process,
		duration(ledger->ended - ledger->began).text);
	print_times(ledger, &work);
	print_bytes(&ledger->totals, &work);
	fprintf(stderr, "The longest waits%s:\n",
		lacks_source_lines(ledger) ? " (build with -g to see their source lines)" : "");
	for (size_t i = 0; i < omr_min(ledger->lines.count, LINES_SHOWN); i++)
		print_line(ledger->lines.at[i]);
	print_limit_of_gain(ledger);
	fflush(stderr);
}
