/* Lists the bytes that a construct uploads and downloads. Transfers skip every attached pointer. */
#include "core/mapping/planner.h"

struct direction {
	struct omr_planner *planner;
	omr_transfer_list *transfers;
	uint64_t *total;
	size_t item;
};

static bool append(const struct direction *way, struct omr_entry *entry, struct omr_span host)
{
	omr_transfer_list *list = way->transfers;
	struct omr_transfer *last = list->count ? &list->at[list->count - 1] : NULL;
	struct omr_transfer transfer = {entry, host, way->item};

	if (__builtin_add_overflow(*way->total, omr_span_bytes(&host), way->total))
		return omr_fail(way->planner->err, OMR_ERR_INVALID,
				"the construct moves more bytes than can be counted");
	/* Merge adjacent transfers, since a mapper names an array's elements one by one. */
	if (last && last->entry == entry && !last->host.repeats && !host.repeats &&
	    last->host.address + last->host.size == host.address) {
		last->host.size += host.size;
		return true;
	}
	return omr_array_push(list, transfer, way->planner->err);
}

static bool append_run(const struct direction *way, struct omr_entry *entry, uint64_t begin,
		       uint64_t end)
{
	return begin >= end ||
	       append(way, entry, (struct omr_span){.address = begin, .size = end - begin});
}

static bool append_around_pointers(const struct direction *way, struct omr_entry *entry,
				   uint64_t begin, uint64_t end)
{
	struct omr_range *pointer = omr_ranges_from(&way->planner->table->attachments, begin);

	for (; pointer && pointer->begin < end; pointer = omr_ranges_next(pointer)) {
		if (!append_run(way, entry, begin, pointer->begin))
			return false;
		begin = pointer->end;
	}
	return append_run(way, entry, begin, end);
}

/* Appends a strided span. All the runs between two attached pointers become one transfer. */
static bool append_strided(const struct direction *way, struct omr_entry *entry,
			   struct omr_span rest)
{
	for (uint64_t runs = rest.repeats + 1; runs;) {
		struct omr_range *pointer =
			omr_ranges_from(&way->planner->table->attachments, rest.address);
		uint64_t run_end = rest.address + rest.size, taken = 1;

		if (pointer && pointer->begin < run_end) {
			if (!append_around_pointers(way, entry, rest.address, run_end))
				return false;
		} else {
			taken = pointer ? omr_min(runs,
						  (pointer->begin - run_end) / rest.stride + 1)
					: runs;
			rest.repeats = taken - 1;
			if (!append(way, entry, rest))
				return false;
		}
		runs -= taken;
		rest.address += taken * rest.stride;
	}
	return true;
}

static bool append_item(const struct direction *way, struct omr_entry *entry,
			const struct omr_span *host)
{
	if (entry->origin == OMR_ORIGIN_FUNCTION)
		return true;
	if (host->repeats)
		return append_strided(way, entry, *host);
	/* An implicit map may reach beyond its entry. */
	return append_around_pointers(way, entry, omr_max(host->address, entry->host.begin),
				      omr_min(host->address + host->size, entry->host.end));
}

static bool upload_item(const struct direction *way, const struct omr_item *item,
			struct omr_entry *entry)
{
	const struct omr_planner *p = way->planner;
	uint64_t descriptor = item->base + OMR_POINTER_SIZE;
	uint64_t descriptor_end = item->base + item->host.size;

	switch (item->flags & (OMR_MAP_PRIVATE | OMR_MAP_ATTACH)) {
	case OMR_MAP_PRIVATE | OMR_MAP_ATTACH:
		return append_run(way, entry, descriptor, descriptor_end);
	case OMR_MAP_ATTACH:
		return append_around_pointers(way, entry, descriptor, descriptor_end);
	case OMR_MAP_PRIVATE:
		return !(item->flags & OMR_MAP_TO) || append(way, entry, item->host);
	default:
		if (!(item->flags & OMR_MAP_TO))
			return true;
		if (p->construct->kind == OMR_CONSTRUCT_UPDATE || (item->flags & OMR_MAP_ALWAYS) ||
		    omr_planner_is_new(p, entry))
			return append_item(way, entry, &item->host);
		return true;
	}
}

bool omr_planner_upload(struct omr_planner *p)
{
	struct direction up = {p, &p->plan->uploads, &p->plan->upload_size, 0};

	for (size_t i = 0; i < p->construct->count; i++) {
		struct omr_entry *entry = p->plan->matches.at[i];

		up.item = i;
		if (entry && !upload_item(&up, &p->construct->items[i], entry))
			return false;
	}
	return true;
}

bool omr_planner_download(struct omr_planner *p)
{
	struct direction down = {p, &p->plan->downloads, &p->plan->download_size, 0};

	for (size_t i = 0; i < p->construct->count; i++) {
		const struct omr_item *item = &p->construct->items[i];
		struct omr_entry *entry = p->plan->matches.at[i];

		down.item = i;
		if (!entry || !omr_item_maps(item) || !(item->flags & OMR_MAP_FROM))
			continue;
		if ((p->construct->kind == OMR_CONSTRUCT_UPDATE || (item->flags & OMR_MAP_ALWAYS) ||
		     entry->visit.leaving) &&
		    !append_item(&down, entry, &item->host))
			return false;
	}
	return true;
}
