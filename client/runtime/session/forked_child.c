#include "client/runtime/session/forked_child.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/mapping/plan.h"
#include "core/util/source_location.h"

static const struct omr_entry *find(const struct omr_table *table, const struct omr_item *item)
{
	if (item->flags & (OMR_MAP_LITERAL | OMR_MAP_PRIVATE | OMR_MAP_ATTACH))
		return NULL;
	return omr_table_overlapping(table, item->host.address, omr_max(item->host.size, 1));
}

/*
 * Returns true if the item needs the parent's data. A child has its own copy of a declared
 * variable, but may fetch it only after writing to its device, if the parent wrote to its own.
 */
static bool is_unreachable(const struct omr_client_device *own,
			   const struct omr_client_device *parent, enum omr_construct_kind kind,
			   const struct omr_item *item)
{
	const struct omr_entry *entry = find(&parent->mirror, item);
	bool fetches = item->flags & OMR_MAP_FROM;

	if (!entry || entry->origin == OMR_ORIGIN_FUNCTION)
		return false;
	if (entry->origin == OMR_ORIGIN_DECLARED)
		return fetches && kind != OMR_CONSTRUCT_TARGET && parent->written && !own->written;
	return kind != OMR_CONSTRUCT_EXIT || fetches;
}

static struct omr_short_string describe(const struct omr_item *item)
{
	struct omr_short_string text = omr_source_expression(item->name);

	if (!text.text[0])
		snprintf(text.text, sizeof(text.text), "at 0x%" PRIx64, item->host.address);
	return text;
}

static void release(struct omr_table *mirror, const struct omr_construct *construct)
{
	struct omr_plan plan = {0};

	if (omr_plan_make(&plan, mirror, construct, NULL))
		omr_plan_commit(&plan, mirror);
	omr_plan_free(&plan);
}

bool omr_forked_child_check(const struct omr_client_device *device,
			    const struct omr_construct *construct, struct omr_error *err)
{
	for (struct omr_client_session *ancestor = device->session->inherited; ancestor;
	     ancestor = ancestor->inherited) {
		struct omr_client_device *parent = &ancestor->devices[device->number];

		for (size_t i = 0; i < construct->count; i++)
			if (is_unreachable(device, parent, construct->kind, &construct->items[i]))
				return omr_fail(
					err, OMR_ERR_UNSUPPORTED,
					"a forked child cannot reach what its parent had on device "
					"%u (%s). Fetch it with `target update from` before the fork, "
					"and in the child use the host's copy, or first release it "
					"with `target exit data map(delete:)`.",
					device->number, describe(&construct->items[i]).text);
		if (construct->kind == OMR_CONSTRUCT_EXIT)
			release(&parent->mirror, construct);
	}
	return true;
}
