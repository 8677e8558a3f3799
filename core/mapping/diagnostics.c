/* Describes mapping errors. Each opens with stock libomptarget's words, which people search for. */
#include <inttypes.h>

#include "core/mapping/planner.h"
#include "core/util/source_location.h"
#include "core/util/units.h"

enum {
	NEAREST_ON_EACH_SIDE = 2
};

static void name_variable(struct omr_error *err, const char *name, const char *otherwise)
{
	struct omr_short_string expression = omr_source_expression(name);

	if (expression.text[0])
		omr_error_append(err, "'%s'", expression.text);
	else
		omr_error_append(err, "%s", otherwise);
}

static void describe_overlap(struct omr_error *err, const struct omr_entry *entry)
{
	struct omr_short_string location = omr_source_location(entry->location);

	omr_error_append(err, " is only partly on the device: it overlaps ");
	name_variable(err, entry->name, "a range");
	omr_error_append(err, " (%" PRIu64 " bytes)", entry->host.end - entry->host.begin);
	if (location.text[0])
		omr_error_append(err, ", mapped at %s", location.text);
	omr_error_append(err, ". Map the whole of it first, or use only the part that is there.");
}

static void describe_distance(struct omr_error *err, const struct omr_range *range,
			      const struct omr_span *host)
{
	uint64_t end = omr_span_end(host);
	bool below = range->end <= host->address;
	uint64_t gap = below ? host->address - range->end : range->begin - end;

	if (!below && (range->begin < end || range->begin <= host->address))
		omr_error_append(err, "overlapping it");
	else
		omr_error_append(err, "%s %s it", gap ? omr_size_text(gap).text : "right",
				 below ? "below" : "above");
}

static void describe_neighbour(struct omr_error *err, const struct omr_entry *entry,
			       const struct omr_span *host)
{
	struct omr_short_string location = omr_source_location(entry->location);

	omr_error_append(err, "\n  0x%016" PRIx64 " ", entry->host.begin);
	name_variable(err, entry->name, "a range");
	omr_error_append(err, " (%" PRIu64 " bytes), ", entry->host.end - entry->host.begin);
	describe_distance(err, &entry->host, host);
	if (entry->origin == OMR_ORIGIN_ASSOCIATED)
		omr_error_append(err, ", from omp_target_associate_ptr");
	else if (entry->image)
		omr_error_append(err, ", from declare target");
	else if (location.text[0])
		omr_error_append(err, ", mapped at %s", location.text);
}

/* Appends to the error the nearest entries below and above the item, in address order. */
static void list_nearest(const struct omr_planner *p, const struct omr_span *host)
{
	struct omr_entry *entry = omr_table_up_to(p->table, host->address), *lower;
	unsigned count = NEAREST_ON_EACH_SIDE + (entry != NULL);

	for (unsigned i = 1; entry && i < NEAREST_ON_EACH_SIDE && entry->host.begin &&
			     (lower = omr_table_up_to(p->table, entry->host.begin - 1));
	     i++, count++)
		entry = lower;
	if (!entry)
		entry = omr_table_next(p->table, NULL);
	omr_error_append(p->err, entry ? "\nThe nearest mapped ranges are:"
				       : "\nNothing is mapped on this device.");
	for (; entry && count--; entry = omr_table_next(p->table, entry))
		describe_neighbour(p->err, entry, host);
}

static void begin_explanation(struct omr_error *err, const struct omr_item *item)
{
	omr_error_append(err, "\n");
	name_variable(err, item->name, "The variable (build with -g to see its name)");
}

bool omr_planner_fail_absent(const struct omr_planner *p, const struct omr_item *item)
{
	const struct omr_span *host = &item->host;
	struct omr_entry *entry = omr_table_overlapping(p->table, host->address, host->size);

	omr_error_set(p->err, OMR_ERR_MAPPING,
		      "device mapping required by 'present' %s modifier does not exist for host "
		      "address 0x%016" PRIx64 " (%" PRIu64 " bytes)",
		      p->construct->kind == OMR_CONSTRUCT_UPDATE ? "motion" : "map type",
		      host->address, host->size);
	begin_explanation(p->err, item);
	if (entry)
		describe_overlap(p->err, entry);
	else
		omr_error_append(p->err, " is not on the device. Map it first, or drop 'present'.");
	list_nearest(p, host);
	return false;
}

bool omr_planner_fail_extension(const struct omr_planner *p, const struct omr_item *item,
				const struct omr_entry *entry)
{
	omr_error_set(p->err, OMR_ERR_MAPPING,
		      "explicit extension not allowed: host address specified is 0x%016" PRIx64
		      " (%" PRIu64 " bytes), but device allocation maps to host at 0x%016" PRIx64
		      " (%" PRIu64 " bytes)",
		      item->host.address, item->host.size, entry->host.begin,
		      entry->host.end - entry->host.begin);
	begin_explanation(p->err, item);
	describe_overlap(p->err, entry);
	list_nearest(p, &item->host);
	return false;
}
