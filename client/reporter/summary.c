#include "client/reporter/summary.h"

#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "client/reporter/directive.h"

enum {
	RARELY = 10 /* a variable that comes back in one wait of so many does not decide the remedy
		     */
};

static int compare_keys(const void *left, const void *right)
{
	const struct omr_wait_site *a = left, *b = right;

	return a->reason != b->reason ? (int)a->reason - (int)b->reason
				      : strcmp(a->location.text, b->location.text);
}

/* Returns the site, which is added if it is new, or NULL. */
static struct omr_wait_site *find_site(struct omr_summary *summary,
				       const struct omr_short_string *location,
				       enum omr_wait_reason reason, struct omr_error *err)
{
	struct omr_wait_site key = {*location, .reason = reason};
	struct omr_wait_site **known = tfind(&key, &summary->index, compare_keys), *site;

	if (known)
		return *known;
	site = malloc(sizeof(*site));
	if (!site || !tsearch(memcpy(site, &key, sizeof(key)), &summary->index, compare_keys)) {
		free(site);
		omr_error_set(err, OMR_ERR_NO_MEMORY, "out of memory");
		return NULL;
	}
	return omr_array_push(&summary->sites, site, err) ? site : NULL;
}

static bool add_wait(struct omr_summary *summary, const struct omr_report_event *event,
		     struct omr_error *err)
{
	struct omr_wait_site *site = find_site(
		summary, event->location.text[0] ? &event->location : &summary->last_location,
		event->wait.reason, err);

	if (!site)
		return false;
	if (!site->totals.count || !event->name.text[0])
		site->silent_call = event->name;
	omr_wait_totals_add(&site->totals, &event->wait.totals);
	summary->waits++;
	summary->last_location = site->location;
	return true;
}

static bool add_variable(struct omr_summary *summary, const struct omr_report_event *event,
			 struct omr_error *err)
{
	struct omr_wait_site *site = find_site(summary, &event->location, OMR_REASON_DATA, err);
	struct omr_site_variable added = {event->name, event->variable, 1}, *known;
	size_t i = 0;

	if (!site)
		return false;
	while (i < site->variables.count &&
	       strcmp(site->variables.at[i].name.text, added.name.text) != 0)
		i++;
	if (i == site->variables.count && i < OMR_MAX_SITE_VARIABLES)
		return omr_array_push(&site->variables, added, err);
	known = &site->variables.at[omr_min(i, OMR_MAX_SITE_VARIABLES - 1)];
	if (i == OMR_MAX_SITE_VARIABLES)
		known->name = (struct omr_short_string){"..."};
	known->count++;
	known->info.bytes += added.info.bytes;
	known->info.has_changed |= added.info.has_changed;
	known->info.is_implicit &= added.info.is_implicit;
	return true;
}

bool omr_summary_add(struct omr_summary *summary, const struct omr_report_event *event,
		     struct omr_error *err)
{
	summary->ended = omr_max(summary->ended, event->time);
	switch (event->kind) {
	case OMR_REPORT_EVENT_START:
		summary->program = event->name;
		summary->start = event->start;
		summary->began = event->began;
		break;
	case OMR_REPORT_EVENT_DEVICE:
		omr_timeline_init(&summary->devices[summary->device_count++], event, summary->trace,
				  &summary->kernels);
		break;
	case OMR_REPORT_EVENT_CALL:
		break;
	case OMR_REPORT_EVENT_WAIT:
		return add_wait(summary, event, err);
	case OMR_REPORT_EVENT_VARIABLE:
		return add_variable(summary, event, err);
	case OMR_REPORT_EVENT_REQUEST:
		summary->last_location = event->location;
		return omr_timeline_add_request(&summary->devices[event->device], event, err);
	case OMR_REPORT_EVENT_RECEIVED:
		omr_timeline_add_received(&summary->devices[event->device], event);
		break;
	case OMR_REPORT_EVENT_TIMING:
		return omr_timeline_add_timing(&summary->devices[event->device], event, err);
	case OMR_REPORT_EVENT_TOTALS:
		summary->totals = event->totals;
		break;
	}
	return true;
}

static int compare_times(const void *left, const void *right)
{
	const struct omr_wait_site *const *a = left, *const *b = right;

	return ((*a)->totals.time < (*b)->totals.time) - ((*a)->totals.time > (*b)->totals.time);
}

void omr_summary_sort(struct omr_summary *summary)
{
	omr_array_sort(&summary->sites, compare_times);
	omr_kernel_table_sort(&summary->kernels);
}

/*
 * Returns true if the variable is a reduction's, which is a result even if it has not changed.
 * Without the directive, that is taken of every implicit scalar and section.
 */
static bool is_reduction(const struct omr_site_variable *variable, const struct omr_text *directive)
{
	struct omr_text reduced = omr_directive_list(directive, "reduction");
	const char *name = variable->name.text;

	if (!variable->info.is_implicit)
		return false;
	if (directive->text[0])
		return name[0] ? omr_directive_list_has(&reduced, name) : reduced.text[0] != '\0';
	return strchr(name, '[') ||
	       (!strpbrk(name, ".>") && variable->info.bytes <= variable->count * sizeof(double));
}

/* Returns what to map in place of a variable that the compiler has not named, or "". */
static struct omr_text guess_name(const struct omr_wait_site *site,
				  const struct omr_text *directive)
{
	if (fnmatch("*.f*([0-9]):*", site->location.text, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
		return omr_directive_list(directive, "private");
	return omr_text_format("%s", strchr(site->location.text, ':') ? "this[:1]" : "");
}

struct omr_text omr_summary_remedy(const struct omr_summary *summary,
				   const struct omr_wait_site *site)
{
	struct omr_text names = {""};
	struct omr_text directive =
		omr_directive_read(site->variables.count ? site->location.text : "");
	struct omr_wait_facts facts = {
		site->reason,
		site->totals,
		summary->start.is_on_node,
		.silent_call = site->silent_call.text[0] ? site->silent_call.text : NULL,
		.names = names.text,
		.none_changed = site->variables.count,
		.all_implicit = true,
		.is_resident = true,
	};

	for (size_t i = 0; i < site->variables.count; i++) {
		const struct omr_site_variable *variable = &site->variables.at[i];
		struct omr_text name = variable->name.text[0]
					       ? omr_text_format("%s", variable->name.text)
					       : guess_name(site, &directive);

		/* flang gives the end of a data region the line of the kernel before it. */
		if (variable->count * RARELY < site->totals.count)
			continue;
		if (name.text[0])
			omr_text_append(&names, "%s%s", names.text[0] ? ", " : "", name.text);
		facts.bytes += variable->info.bytes;
		facts.none_changed &=
			!variable->info.has_changed && !is_reduction(variable, &directive);
		facts.all_implicit &= variable->info.is_implicit;
		facts.is_resident &= variable->info.is_resident;
	}
	return omr_remedy_choose(&facts);
}

struct omr_timeline_stats omr_summary_total_stats(const struct omr_summary *summary)
{
	struct omr_timeline_stats sum = {0};

	for (uint32_t i = 0; i < summary->device_count; i++) {
		const struct omr_timeline_stats *stats = &summary->devices[i].stats;

		for (int track = 0; track < OMR_TRACK_COUNT; track++)
			sum.time[track] += stats->time[track];
		sum.launches += stats->launches;
		sum.mapped_to += stats->mapped_to;
		sum.mapped_from += stats->mapped_from;
		sum.images += stats->images;
	}
	return sum;
}
