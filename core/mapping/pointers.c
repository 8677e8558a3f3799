/* Translates host pointers to device pointers, in attachments, kernel arguments and results. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/mapping/planner.h"

enum {
	LAMBDA_CAPTURE = OMR_MAP_PTR_AND_OBJ | OMR_MAP_LITERAL
};

static struct omr_entry *find_pointer(const struct omr_planner *p, uint64_t address, uint64_t size)
{
	return omr_planner_find_whole(p, &(struct omr_span){.address = address, .size = size});
}

static bool write_pointer(struct omr_planner *p, struct omr_mapped_address pointer,
			  struct omr_mapped_address value)
{
	struct omr_pointer_write write = {.pointer = pointer, .value = value};

	return omr_array_push(&p->plan->pointer_writes, write, p->err);
}

static bool add_attachment(struct omr_planner *p, uint64_t address, struct omr_attachment **out)
{
	struct omr_attachment *attachment = calloc(1, sizeof(*attachment));

	if (!attachment)
		return omr_fail_memory(p->err);
	attachment->host.begin = address;
	attachment->host.end = address + OMR_POINTER_SIZE;
	if (!omr_ranges_insert(&p->table->attachments, &attachment->host)) {
		free(attachment);
		return omr_fail(p->err, OMR_ERR_MAPPING,
				"the pointer at host address 0x%016" PRIx64
				" overlaps another attached pointer",
				address);
	}
	*out = attachment;
	return true;
}

/* Attaches the pointer. Without `force`, skips one that is already attached to this value. */
static bool attach(struct omr_planner *p, struct omr_mapped_address pointer,
		   struct omr_mapped_address value, bool force)
{
	struct omr_range *range = omr_ranges_containing(&p->table->attachments, pointer.host);
	struct omr_pointer_write write = {.pointer = pointer, .value = value};
	struct omr_attachment *attachment;

	if (!omr_array_reserve(&p->plan->pointer_writes, 1, p->err))
		return false;
	if (range && range->begin == pointer.host)
		attachment = OMR_CONTAINER(range, struct omr_attachment, host);
	else if (!add_attachment(p, pointer.host, &attachment))
		return false;
	if (!force && attachment->pointee == value.entry->serial && attachment->value == value.host)
		return true;

	write.attachment = attachment;
	write.old_pointee = attachment->pointee;
	write.old_value = attachment->value;
	attachment->pointee = value.entry->serial;
	attachment->value = value.host;
	return omr_array_push(&p->plan->pointer_writes, write, p->err);
}

void omr_planner_undo_attachments(struct omr_plan *plan, struct omr_table *table)
{
	for (size_t i = plan->pointer_writes.count; i-- > 0;) {
		const struct omr_pointer_write *write = &plan->pointer_writes.at[i];

		if (!write->attachment)
			continue;
		write->attachment->pointee = write->old_pointee;
		write->attachment->value = write->old_value;
		if (write->old_pointee == 0) {
			omr_ranges_remove(&table->attachments, &write->attachment->host);
			free(write->attachment);
		}
	}
}

static bool attach_object(struct omr_planner *p, const struct omr_item *item,
			  struct omr_entry *pointee)
{
	struct omr_mapped_address pointer = {find_pointer(p, item->base, OMR_POINTER_SIZE),
					     item->base};
	struct omr_mapped_address value = {pointee, item->pointer};

	if (!pointee) {
		bool uninitialised = pointer.entry && omr_planner_is_new(p, pointer.entry) &&
				     !omr_ranges_containing(&p->table->attachments, item->base);

		return !uninitialised || write_pointer(p, pointer, value);
	}
	if (!pointer.entry) {
		if (!omr_planner_create(p, item->base, OMR_POINTER_SIZE, OMR_ORIGIN_IMPLIED,
					item->name, &pointer.entry))
			return false;
		pointer.entry->references = 1;
	}
	return attach(p, pointer, value, false);
}

/* Plans an ATTACH item. On attaching, `match` gets the pointer's entry, to upload a descriptor. */
static bool attach_if_new(struct omr_planner *p, const struct omr_item *item,
			  struct omr_entry **match)
{
	struct omr_mapped_address pointer = {find_pointer(p, item->base, item->host.size),
					     item->base};
	struct omr_mapped_address value = {omr_table_pointee(p->table, item->host.address),
					   item->pointer};

	if (!pointer.entry || !value.entry)
		return true;
	if (!(item->flags & OMR_MAP_ALWAYS) && !omr_planner_is_new(p, pointer.entry) &&
	    !omr_planner_is_new(p, value.entry))
		return true;
	*match = pointer.entry;
	return attach(p, pointer, value, true);
}

static bool initialise_private_pointer(struct omr_planner *p, const struct omr_item *item,
				       struct omr_entry *buffer)
{
	struct omr_mapped_address value = {omr_table_pointee(p->table, item->host.address),
					   item->pointer};

	return write_pointer(p, (struct omr_mapped_address){buffer, item->base}, value);
}

/* Plans a lambda's capture. clang lists these after the closure, which is private unless mapped. */
static bool capture(struct omr_planner *p, const struct omr_item *item,
		    struct omr_entry *last_private)
{
	/* Ignore the size: the variable may be mapped in part, and `this` always gives 8. */
	uint64_t variable = item->host.address;
	struct omr_mapped_address value = {omr_table_pointee(p->table, variable), variable};
	struct omr_mapped_address field = {last_private, item->base};

	if (!value.entry)
		return true;
	if (last_private && omr_entry_covers(last_private, item->base, OMR_POINTER_SIZE))
		return write_pointer(p, field, value);
	field.entry = find_pointer(p, item->base, OMR_POINTER_SIZE);
	return !field.entry || attach(p, field, value, false);
}

bool omr_planner_attach(struct omr_planner *p)
{
	struct omr_entry *last_private = NULL;
	bool ok = true;

	for (size_t i = 0; ok && i < p->construct->count; i++) {
		const struct omr_item *item = &p->construct->items[i];
		struct omr_entry **match = &p->plan->matches.at[i];

		if (item->flags & OMR_MAP_LITERAL) {
			if ((item->flags & LAMBDA_CAPTURE) == LAMBDA_CAPTURE)
				ok = capture(p, item, last_private);
		} else if (item->flags & OMR_MAP_PRIVATE) {
			last_private = *match;
			if (*match && (item->flags & OMR_MAP_ATTACH))
				ok = initialise_private_pointer(p, item, *match);
		} else if (item->flags & OMR_MAP_ATTACH) {
			ok = attach_if_new(p, item, match);
		} else if (item->flags & OMR_MAP_PTR_AND_OBJ) {
			ok = attach_object(p, item, *match);
		}
	}
	return ok;
}

static struct omr_mapped_address address_of(const struct omr_planner *p,
					    const struct omr_item *item, struct omr_entry *match)
{
	if (item->flags & OMR_MAP_LITERAL) {
		/* clang 22 passes function pointers as values too; only those have size 0. */
		struct omr_entry *entry =
			item->host.size ? NULL : omr_table_containing(p->table, item->base);

		return (struct omr_mapped_address){
			entry && entry->origin == OMR_ORIGIN_FUNCTION ? entry : NULL, item->base};
	}
	if (item->flags & OMR_MAP_PRIVATE)
		return (struct omr_mapped_address){match, item->base};
	if (!match && (item->flags & OMR_MAP_NULL_IF_ABSENT))
		return (struct omr_mapped_address){NULL, 0};
	return (struct omr_mapped_address){match, omr_item_origin(item)};
}

bool omr_planner_pass_addresses(struct omr_planner *p)
{
	for (size_t i = 0; i < p->construct->count; i++) {
		const struct omr_item *item = &p->construct->items[i];
		bool argument = (item->flags & OMR_MAP_TARGET_PARAM) &&
				p->construct->kind == OMR_CONSTRUCT_TARGET;
		bool result = item->flags & OMR_MAP_RETURN_PARAM;
		struct omr_mapped_address address;

		if (!argument && !result)
			continue;
		address = address_of(p, item, p->plan->matches.at[i]);
		if ((argument && !omr_array_push(&p->plan->arguments, address, p->err)) ||
		    (result && !omr_array_push(&p->plan->results, address, p->err)))
			return false;
	}
	return true;
}
