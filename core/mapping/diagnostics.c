/* Mapping errors. Each opens with stock libomptarget's words, which people search for. */
#include <inttypes.h>

#include "core/mapping/planner.h"
#include "core/source.h"

static void name_variable(struct omr_error *err, const char *name, const char *otherwise)
{
	struct omr_phrase expression = omr_source_expression(name);

	if (expression.text[0])
		omr_error_append(err, "'%s'", expression.text);
	else
		omr_error_append(err, "%s", otherwise);
}

static void describe_overlap(struct omr_error *err, const struct omr_entry *entry)
{
	struct omr_phrase place = omr_source_place(entry->location);

	omr_error_append(err, " is only partly on the device: it overlaps ");
	name_variable(err, entry->name, "a range");
	omr_error_append(err, " (%" PRIu64 " bytes)", entry->host.end - entry->host.begin);
	if (place.text[0])
		omr_error_append(err, ", mapped at %s", place.text);
	omr_error_append(err, ". Map the whole of it first, or use only the part that is there.");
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

	omr_error_set(p->err, OMR_MAPPING,
		      "device mapping required by 'present' %s modifier does not exist for host "
		      "address 0x%016" PRIx64 " (%" PRIu64 " bytes)",
		      p->construct->kind == OMR_UPDATE ? "motion" : "map type", host->address,
		      host->size);
	begin_explanation(p->err, item);
	if (entry)
		describe_overlap(p->err, entry);
	else
		omr_error_append(p->err, " is not on the device. Map it first, or drop 'present'.");
	return false;
}

bool omr_planner_fail_extension(const struct omr_planner *p, const struct omr_item *item,
				const struct omr_entry *entry)
{
	omr_error_set(p->err, OMR_MAPPING,
		      "explicit extension not allowed: host address specified is 0x%016" PRIx64
		      " (%" PRIu64 " bytes), but device allocation maps to host at 0x%016" PRIx64
		      " (%" PRIu64 " bytes)",
		      item->host.address, item->host.size, entry->host.begin,
		      entry->host.end - entry->host.begin);
	begin_explanation(p->err, item);
	describe_overlap(p->err, entry);
	return false;
}
