#include "server/supervisor/exit_report.h"

#include <signal.h>
#include <string.h>

#include "core/util/source_location.h"

static void describe_signal(int signal, bool in_kernel, struct omr_text *report)
{
	const char *name = sigabbrev_np(signal);

	omr_text_append(report, " %s with signal %d (SIG%s, %s)",
			signal == SIGKILL || signal == SIGTERM ? "was killed" : "crashed", signal,
			name ? name : "RT", strsignal(signal));
	if (signal == SIGKILL)
		omr_text_append(report, "\nThe node may have run out of memory.");
	else if (in_kernel && (signal == SIGSEGV || signal == SIGBUS))
		omr_text_append(report,
				"\nLook for a pointer whose data was not mapped, an index out of "
				"bounds, or a need for more stack (LIBOMPTARGET_STACK_SIZE).");
}

struct omr_text omr_exit_report(const struct omr_channel_state *state,
				const struct omr_exit_info *end)
{
	/* The activity is "what\nlocation". The worker wrote it, so it may lack its final zero. */
	struct omr_text activity = omr_text_format(
		"%.*s", (int)sizeof(state->worker.activity) - 1,
		end->timed_out ? state->worker.running_kernel.activity : state->worker.activity);
	char *location = activity.text;
	const char *what = strsep(&location, "\n");
	struct omr_short_string source = omr_source_location(location);
	struct omr_text report = omr_text_format("%.500s", what[0] ? what : "the device's worker");

	_Static_assert(sizeof(state->worker.running_kernel.activity) ==
			       sizeof(state->worker.activity),
		       "one bound serves both");
	if (source.text[0])
		omr_text_append(&report, " at %s", source.text);
	if (end->violation.text[0])
		omr_text_append(&report, " %s", end->violation.text);
	else if (end->signal)
		describe_signal(end->signal, what[0], &report);
	else if (what[0])
		omr_text_append(&report,
				" called exit(%d), which a target region may not do; return a "
				"status to the host instead",
				end->status);
	else
		omr_text_append(&report, " ended with status %d", end->status);
	if (end->stderr_tail[0])
		omr_text_append(&report, "\n%s", end->stderr_tail);
	return report;
}
