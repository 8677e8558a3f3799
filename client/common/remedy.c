#include "client/common/remedy.h"

#include "core/util/array.h"

#define ON_NODE "`omp-remote run --on-node`"

enum {
	REPEATED = 3,	   /* so many waits at one place suggest a loop */
	LARGE = 256 << 10, /* bytes whose transfer outweighs a round trip */
	WORTH_DIVISOR = 5, /* advice about the link must concern the time divided by this */
};

void omr_wait_totals_add(struct omr_wait_totals *sum, const struct omr_wait_totals *more)
{
	sum->count += more->count;
	sum->time += more->time;
	sum->kernels += more->kernels;
	sum->upload += more->upload;
	sum->outage += more->outage;
	sum->avoidable += more->avoidable;
}

/* Returns what to say if the waits were for something other than their reason, or else NULL. */
static const char *name_true_cause(const struct omr_wait_totals *totals)
{
	if (omr_wait_time_on_link(totals) >= totals->time / WORTH_DIVISOR)
		return NULL;
	if (totals->outage > omr_max(totals->kernels, totals->upload))
		return "The connection was down for most of this. The program is not at fault.";
	if (totals->upload > totals->kernels)
		return "Most of this was an upload. Send large data once, and update only what changes.";
	return "Most of this was the kernels' own time, which a local device would take too.";
}

static bool is_large(const struct omr_wait_facts *facts)
{
	return facts->bytes / facts->totals.count >= LARGE;
}

static struct omr_text for_results(const struct omr_wait_facts *facts)
{
	const char *names = facts->names ? facts->names : "";

	if (facts->none_changed && facts->all_implicit)
		return omr_text_format("Unless the host needs it back, add `map(to: %.500s)`.",
				       *names ? names : "...");
	if (facts->totals.count < REPEATED)
		return omr_text_format("%s", omr_wait_reasons[OMR_REASON_DATA].remedy);
	if (facts->none_changed)
		return omr_text_format("It never changed. If it cannot, do not fetch it.");
	if (is_large(facts) && !facts->is_resident)
		return omr_text_format(
			"Keep it on the device, with `target data` around the loop%s.",
			facts->is_on_node ? "" : ", or else use " ON_NODE);
	if (facts->is_on_node)
		return omr_text_format(
			"The program is on the node already, so only fewer results help.");
	return omr_text_format("%s " ON_NODE ".",
			       is_large(facts) ? "Fetch it less often, or use"
					       : "The host needs a result in each step, so use");
}

static struct omr_text for_clocks(const struct omr_wait_facts *facts)
{
	const struct omr_wait_totals *totals = &facts->totals;

	if (totals->avoidable >= REPEATED && totals->avoidable >= totals->count / 2)
		return omr_text_format(
			"LIBOMPTARGET_REMOTE_WAIT=estimate times kernels without waiting.");
	if (totals->count / 2 < REPEATED)
		return omr_text_format("%s", omr_wait_reasons[OMR_REASON_CLOCK].remedy);
	return omr_text_format("These times cannot be predicted. Time several kernels at once%s.",
			       facts->is_on_node ? "" : ", or use " ON_NODE);
}

struct omr_text omr_remedy_choose(const struct omr_wait_facts *facts)
{
	const char *cause = name_true_cause(&facts->totals);

	/* An array that is mapped `tofrom` in each step causes its own upload. */
	if (facts->reason == OMR_REASON_DATA && is_large(facts) && !facts->is_resident &&
	    facts->totals.count >= REPEATED &&
	    facts->totals.upload > omr_max(facts->totals.kernels, facts->totals.outage))
		cause = NULL;
	if (cause && (facts->reason != OMR_REASON_WINDOW || facts->totals.outage))
		return omr_text_format("%s", cause);
	if (facts->reason == OMR_REASON_DATA)
		return for_results(facts);
	if (facts->reason == OMR_REASON_CLOCK)
		return for_clocks(facts);
	if (facts->silent_call)
		return omr_text_format(
			"It never printed, but it can reach `%.200s`. Take that call out.",
			facts->silent_call);
	return omr_text_format("%s", omr_wait_reasons[facts->reason].remedy);
}
