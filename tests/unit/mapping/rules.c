#include "tests/unit/mapping/rules.h"

#include <string.h>

static bool is_new(const struct model *m, const struct model_entry *entry)
{
	return entry->born == m->time;
}

static bool is_unused(const struct model_entry *entry)
{
	return has_counts(entry) && !entry->references && !entry->holds;
}

/* An item, and the entry that it names if it is a mapping item. */
struct use {
	const struct omr_item *item;
	struct model_entry *entry;
};

struct uses {
	struct use at[MAX_ITEMS];
	struct use *end;
};

static bool has(const struct omr_item *item, uint32_t flags)
{
	return (item->flags & flags) == flags;
}

static bool is_mapping(const struct omr_item *item)
{
	return !(item->flags & (OMR_MAP_LITERAL | OMR_MAP_PRIVATE | OMR_MAP_ATTACH));
}

static uint64_t base_of(const struct omr_item *item)
{
	return has(item, OMR_MAP_PTR_AND_OBJ) ? item->pointer : item->base;
}

static uint64_t end_of(const struct omr_span *span)
{
	return span->address + span->repeats * span->stride + span->size;
}

static struct model_entry *holding_all(struct model *m, const struct omr_span *span)
{
	return span->size ? holding(m, span->address, end_of(span) - span->address)
			  : matching(m, span->address);
}

static struct model_entry *named_by(struct model *m, const struct omr_item *item)
{
	struct model_entry *entry = holding_all(m, &item->host);

	if (!entry && has(item, OMR_MAP_IMPLICIT)) {
		entry = scan(m, item->host.address, end_of(&item->host));
		note(IMPLICIT_CLIPPED, entry);
	}
	return entry;
}

/* Which counts of an entry the items ask to change. However many ask, it is by one. */
struct demand {
	bool reference, hold, deletion;
};

static struct demand demand_on(const struct model_entry *entry, const struct uses *uses,
			       bool leaving)
{
	struct demand demand = {0};
	unsigned items = 0;

	for (const struct use *use = uses->at; use < uses->end; use++) {
		if (use->entry != entry || !has_counts(entry))
			continue;
		if (leaving && has(use->item, OMR_MAP_DELETE))
			demand.deletion = true;
		else if (has(use->item, OMR_MAP_HOLD))
			demand.hold = true;
		else
			demand.reference = true;
		items++;
	}
	note(NAMED_TWICE, items > 1);
	return demand;
}

/* Pointers */

static void attach(struct model *m, const struct omr_item *item, const struct model_entry *pointee)
{
	const uint64_t device = translate(pointee, item->pointer);

	note(POINTER_REATTACHED, byte_at(m, item->base)->attached_device);
	for (unsigned i = 0; i < POINTER_SIZE; i++) {
		struct model_byte *byte = byte_at(m, item->base + i);

		byte->device = (uint8_t)(device >> (8 * i));
		byte->attached_value = item->pointer;
		byte->attached_device = device;
	}
}

static bool map_pointer(struct model *m, const struct omr_item *item,
			const struct model_entry *pointee)
{
	const struct model_byte *pointer = byte_at(m, item->base);
	struct model_entry *entry = holding(m, item->base, POINTER_SIZE);

	if (!pointee) {
		if (note(POINTER_GOT_HOST_VALUE, entry && is_new(m, entry)))
			copy_in(m, entry,
				&(struct omr_span){.address = item->base, .size = POINTER_SIZE});
		return true;
	}
	if (note(POINTER_PARTLY_PRESENT, !entry && scan(m, item->base, item->base + POINTER_SIZE)))
		return false;
	if (note(POINTER_IMPLIED, !entry))
		create(m, OMR_ORIGIN_IMPLIED, item->base, item->base, POINTER_SIZE)->references = 1;
	if (!note(POINTER_ALREADY_ATTACHED,
		  pointer->attached_value == item->pointer &&
			  pointer->attached_device == translate(pointee, item->pointer)))
		attach(m, item, pointee);
	return true;
}

static void map_attach(struct model *m, const struct omr_item *item)
{
	const struct model_entry *entry = holding(m, item->base, item->host.size);
	const struct model_entry *pointee = matching(m, item->host.address);

	if (!entry || !pointee)
		return;
	if (note(ATTACHED_AS_NEW, is_new(m, entry) || is_new(m, pointee)) ||
	    note(ATTACHED_ALWAYS, has(item, OMR_MAP_ALWAYS))) {
		attach(m, item, pointee);
		if (note(DESCRIPTOR_COPIED, item->host.size > POINTER_SIZE))
			copy_in(m, entry,
				&(struct omr_span){.address = item->base, .size = item->host.size});
	} else {
		note(ATTACH_SKIPPED, true);
	}
}

static void map_private(struct model *m, const struct omr_item *item)
{
	for (uint64_t at = item->host.address; at < end_of(&item->host); at++)
		m->outcome.privates[at - HOST] =
			has(item, OMR_MAP_TO) ? byte_at(m, at)->host : UNWRITTEN;
}

static void map_capture(struct model *m, const struct omr_item *item)
{
	const struct model_entry *variable = matching(m, item->host.address);

	if (!note(CAPTURE_ABSENT, !variable)) {
		const uint64_t device = translate(variable, item->host.address);

		memcpy(&m->outcome.privates[item->base - HOST], &device, sizeof(device));
		note(CAPTURE_TRANSLATED, true);
	}
}

/* Constructs */

static bool check_present(struct model *m, const struct uses *uses)
{
	for (const struct use *use = uses->at; use < uses->end; use++)
		if (is_mapping(use->item) && has(use->item, OMR_MAP_PRESENT) &&
		    !note(PRESENT_MET, holding_all(m, &use->item->host)))
			return !note(PRESENT_FAILED, true);
	return true;
}

static bool find_or_create(struct model *m, struct uses *uses)
{
	for (struct use *use = uses->at; use < uses->end; use++) {
		const struct omr_span *host = &use->item->host;

		if (!is_mapping(use->item) || !host->size)
			continue;
		if (note(ENTRY_CREATED, !scan(m, host->address, end_of(host))))
			create(m, OMR_ORIGIN_MAPPED, base_of(use->item), host->address, host->size);
		use->entry = named_by(m, use->item);
		if (note(OVERLAP_REFUSED, !use->entry))
			return false;
	}
	for (struct use *use = uses->at; use < uses->end; use++)
		if (is_mapping(use->item) && !use->item->host.size)
			use->entry = matching(m, use->item->host.address);
	return true;
}

static void count_up(struct model *m, const struct uses *uses)
{
	for (struct model_entry *entry = m->entries; entry < m->entries + HOST_SIZE; entry++) {
		const struct demand demand = demand_on(entry, uses, false);

		entry->references += demand.reference;
		entry->holds += demand.hold;
	}
}

static void copy_items_in(struct model *m, const struct uses *uses)
{
	for (const struct use *use = uses->at; use < uses->end; use++) {
		if (!use->entry)
			continue;
		note(ENTRY_REUSED, !is_new(m, use->entry));
		note(NAMED_DECLARED, use->entry->origin == OMR_ORIGIN_DECLARED);
		note(NAMED_FUNCTION, use->entry->origin == OMR_ORIGIN_FUNCTION);
		note(NAMED_ASSOCIATED, use->entry->origin == OMR_ORIGIN_ASSOCIATED);

		if (has(use->item, OMR_MAP_TO) &&
		    (is_new(m, use->entry) ||
		     note(COPIED_IN_ALWAYS, has(use->item, OMR_MAP_ALWAYS))))
			copy_in(m, use->entry, &use->item->host);
	}
}

static bool map_pointers(struct model *m, const struct uses *uses)
{
	for (const struct use *use = uses->at; use < uses->end; use++) {
		const struct omr_item *item = use->item;

		if (has(item, OMR_MAP_PRIVATE))
			map_private(m, item);
		else if (has(item, OMR_MAP_ATTACH))
			map_attach(m, item);
		else if (has(item, OMR_MAP_LITERAL | OMR_MAP_PTR_AND_OBJ))
			map_capture(m, item);
		else if (has(item, OMR_MAP_PTR_AND_OBJ) && !map_pointer(m, item, use->entry))
			return false;
	}
	return true;
}

static uint64_t value_of(struct model *m, const struct use *use)
{
	const struct omr_item *item = use->item;

	if (has(item, OMR_MAP_LITERAL)) {
		const struct model_entry *entry = item->host.size ? NULL : entry_at(m, item->base);

		return note(FUNCTION_PASSED, entry && entry->origin == OMR_ORIGIN_FUNCTION)
			       ? entry->device
			       : item->base;
	}
	if (has(item, OMR_MAP_PRIVATE))
		return device_address(m->time, item->host.address, true) + item->base -
		       item->host.address;
	if (use->entry)
		return translate(use->entry, base_of(item));
	if (note(NULL_AS_ABSENT, has(item, OMR_MAP_NULL_IF_ABSENT)))
		return 0;
	note(KEPT_HOST_VALUE, true);
	return base_of(item);
}

static void look_up(struct model *m, const struct uses *uses, uint32_t flag, struct values *values)
{
	for (const struct use *use = uses->at; use < uses->end; use++)
		if (has(use->item, flag))
			values->at[values->count++] = value_of(m, use);
}

static bool enter(struct model *m, struct uses *uses)
{
	if (!find_or_create(m, uses))
		return false;
	count_up(m, uses);
	copy_items_in(m, uses);
	if (!map_pointers(m, uses))
		return false;
	look_up(m, uses, OMR_MAP_TARGET_PARAM, &m->outcome.arguments);
	look_up(m, uses, OMR_MAP_RETURN_PARAM, &m->outcome.results);
	return true;
}

static void launch(struct model *m)
{
	for (size_t i = 0; i < HOST_SIZE; i++) {
		m->outcome.mapped[i] = m->bytes[i].device;
		if (m->bytes[i].entry)
			m->bytes[i].device = kernel(m->bytes[i].device);
	}
}

static void find(struct model *m, struct uses *uses)
{
	for (struct use *use = uses->at; use < uses->end; use++)
		if (is_mapping(use->item))
			note(LEFT_ABSENT, !(use->entry = named_by(m, use->item)));
}

static void count_down(struct model *m, const struct uses *uses)
{
	for (struct model_entry *entry = m->entries; entry < m->entries + HOST_SIZE; entry++) {
		const struct demand demand = demand_on(entry, uses, true);

		note(DELETED_MANY, demand.deletion && entry->references > 1);
		note(HOLD_OUTLIVED_DELETE, demand.deletion && entry->holds);
		if (demand.deletion)
			entry->references = 0;
		if (demand.reference && entry->references)
			entry->references--;
		if (demand.hold && entry->holds)
			entry->holds--;
	}
}

static void drop_implied_pointer(struct model *m, const struct omr_item *item)
{
	struct model_entry *entry = holding(m, item->base, POINTER_SIZE);

	if (entry && entry->origin == OMR_ORIGIN_IMPLIED &&
	    !note(IMPLIED_STAYED, entry->references > 1 || entry->holds)) {
		note(IMPLIED_WENT, true);
		entry->references = 0;
		destroy(m, entry);
	}
}

static void leave(struct model *m, const struct uses *uses)
{
	count_down(m, uses);
	for (const struct use *use = uses->at; use < uses->end; use++)
		if (use->entry && has(use->item, OMR_MAP_FROM) &&
		    (note(COPIED_OUT_LAST, is_unused(use->entry)) ||
		     note(COPIED_OUT_ALWAYS, has(use->item, OMR_MAP_ALWAYS))))
			copy_out(m, use->entry, &use->item->host);
	for (const struct use *use = uses->at; use < uses->end; use++) {
		if (!use->entry || !is_unused(use->entry))
			continue;
		destroy(m, use->entry);
		if (has(use->item, OMR_MAP_PTR_AND_OBJ))
			drop_implied_pointer(m, use->item);
	}
}

static void update(struct model *m, struct uses *uses)
{
	for (struct use *use = uses->at; use < uses->end; use++) {
		use->entry = is_mapping(use->item) ? holding_all(m, &use->item->host) : NULL;
		note(UPDATE_SKIPPED, !use->entry);
		note(UPDATE_STRIDED, use->entry && use->item->host.repeats);
		if (use->entry && has(use->item, OMR_MAP_TO))
			copy_in(m, use->entry, &use->item->host);
	}
	for (const struct use *use = uses->at; use < uses->end; use++)
		if (use->entry && has(use->item, OMR_MAP_FROM))
			copy_out(m, use->entry, &use->item->host);
}

static bool apply(struct model *m, const struct omr_construct *construct)
{
	struct uses uses = {.end = uses.at + construct->count};

	for (size_t i = 0; i < construct->count; i++)
		uses.at[i].item = &construct->items[i];
	if (!check_present(m, &uses))
		return false;

	switch (construct->kind) {
	case OMR_CONSTRUCT_TARGET:
		if (!enter(m, &uses))
			return false;
		launch(m);
		leave(m, &uses);
		break;
	case OMR_CONSTRUCT_ENTER:
		return enter(m, &uses);
	case OMR_CONSTRUCT_EXIT:
		find(m, &uses);
		leave(m, &uses);
		break;
	case OMR_CONSTRUCT_UPDATE:
		update(m, &uses);
		break;
	}
	return true;
}

bool model_run(struct model *m, const struct omr_construct *construct)
{
	struct model next = *m;

	next.time++;
	next.outcome = (struct outcome){0};
	if (!apply(&next, construct))
		return false;
	*m = next;
	return true;
}

bool model_abandon(const struct model *m, const struct omr_construct *construct)
{
	struct model next = *m;

	if (!model_run(&next, construct))
		return false;
	for (size_t i = 0; i < HOST_SIZE; i++) {
		const struct model_byte *before = &m->bytes[i], *after = &next.bytes[i];

		note(ABANDONED_CREATION, !before->entry && after->entry);
		note(ABANDONED_RELEASE, before->entry && !after->entry);
		note(ABANDONED_ATTACHMENT,
		     after->entry && before->attached_device != after->attached_device);
	}
	return true;
}
