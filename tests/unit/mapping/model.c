#include "tests/unit/mapping/model.h"

unsigned long occurrences[SITUATION_COUNT];

struct model_byte *byte_at(struct model *m, uint64_t address)
{
	return &m->bytes[address - HOST];
}

struct model_entry *entry_at(struct model *m, uint64_t address)
{
	if (address < HOST || address >= HOST_END || !byte_at(m, address)->entry)
		return NULL;
	return &m->entries[byte_at(m, address)->entry - HOST];
}

struct model_entry *scan(struct model *m, uint64_t address, uint64_t limit)
{
	while (address != limit && !entry_at(m, address))
		address = address < limit ? address + 1 : address - 1;
	return address == limit ? NULL : entry_at(m, address);
}

struct model_entry *holding(struct model *m, uint64_t address, uint64_t size)
{
	struct model_entry *entry = entry_at(m, address);

	return entry == entry_at(m, address + size - 1) ? entry : NULL;
}

struct model_entry *matching(struct model *m, uint64_t address)
{
	struct model_entry *below = scan(m, address, HOST - 1), *above = scan(m, address, HOST_END);

	if (note(MATCHED_INSIDE, entry_at(m, address)))
		return entry_at(m, address);
	if (note(MATCHED_BELOW, below && address <= below->base))
		return below;
	if (note(MATCHED_ABOVE, above && address >= above->base))
		return above;
	return NULL;
}

struct model_entry *create(struct model *m, enum omr_origin origin, uint64_t base, uint64_t address,
			   uint64_t size)
{
	m->entries[address - HOST] = (struct model_entry){
		.begin = address,
		.end = address + size,
		.base = base,
		.device = device_address(m->time, address, false),
		.origin = origin,
		.born = m->time,
	};
	for (uint64_t at = address; at < address + size; at++) {
		byte_at(m, at)->entry = address;
		byte_at(m, at)->device = UNWRITTEN;
	}
	return entry_at(m, address);
}

void destroy(struct model *m, const struct model_entry *entry)
{
	for (uint64_t at = entry->begin; at < entry->end; at++)
		*byte_at(m, at) = (struct model_byte){.host = byte_at(m, at)->host};
}

bool has_counts(const struct model_entry *entry)
{
	return entry->origin == OMR_ORIGIN_MAPPED || entry->origin == OMR_ORIGIN_IMPLIED;
}

uint64_t translate(const struct model_entry *entry, uint64_t address)
{
	return entry->device + address - entry->begin;
}

static bool is_copied(const struct model_entry *entry, const struct omr_span *span,
		      uint64_t address)
{
	for (uint64_t run = 0; run <= span->repeats; run++)
		if (address - (span->address + run * span->stride) < span->size)
			return entry->origin != OMR_ORIGIN_FUNCTION;
	return false;
}

void copy_in(struct model *m, const struct model_entry *entry, const struct omr_span *span)
{
	for (uint64_t at = entry->begin; at < entry->end; at++) {
		struct model_byte *byte = byte_at(m, at);

		if (is_copied(entry, span, at) &&
		    !note(COPY_IN_SPARED_POINTER, byte->attached_device))
			byte->device = byte->host;
	}
}

void copy_out(struct model *m, const struct model_entry *entry, const struct omr_span *span)
{
	for (uint64_t at = entry->begin; at < entry->end; at++) {
		struct model_byte *byte = byte_at(m, at);

		if (is_copied(entry, span, at) &&
		    !note(COPY_OUT_SPARED_POINTER, byte->attached_device))
			byte->host = byte->device;
	}
}

bool model_pin(struct model *m, enum omr_origin origin, uint64_t address, uint64_t size)
{
	if (scan(m, address, address + size))
		return false;
	m->time++;
	create(m, origin, address, address, size);
	return true;
}

bool model_unpin(struct model *m, uint64_t address)
{
	const struct model_entry *entry = entry_at(m, address);

	if (!note(UNPINNED, entry && !has_counts(entry)))
		return false;
	destroy(m, entry);
	return true;
}

void model_view(struct model *m, struct view *view)
{
	for (size_t i = 0; i < HOST_SIZE; i++) {
		const struct model_entry *entry = entry_at(m, HOST + i);

		view->bytes[i] = (struct byte){
			.device_address = entry ? translate(entry, HOST + i) : 0,
			.references = entry ? entry->references : 0,
			.holds = entry ? entry->holds : 0,
			.host = m->bytes[i].host,
			.device = m->bytes[i].device,
			.attached = m->bytes[i].attached_device != 0,
		};
	}
}
