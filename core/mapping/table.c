#include "core/mapping/table.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/util/array.h"

/* Records a further image's declaration, which applies once the earlier one is undeclared. */
struct duplicate {
	struct omr_range image; /* the image's number, as a range of one */
	uint64_t device;
	const char *name;
};

static struct omr_entry *entry_of(struct omr_range *range)
{
	return range ? OMR_CONTAINER(range, struct omr_entry, host) : NULL;
}

bool omr_table_insert(struct omr_table *table, uint64_t begin, uint64_t size,
		      enum omr_origin origin, struct omr_entry **out, struct omr_error *err)
{
	struct omr_entry *entry;

	if (begin + size <= begin)
		return omr_fail(err, OMR_ERR_INVALID,
				"%" PRIu64 " bytes at 0x%016" PRIx64
				" are not a range of addresses",
				size, begin);
	entry = malloc(sizeof(*entry));
	if (!entry)
		return omr_fail_memory(err);
	*entry = (struct omr_entry){
		.host = {.begin = begin, .end = begin + size},
		.base = begin,
		.origin = origin,
	};
	if (!omr_ranges_insert(&table->entries, &entry->host)) {
		free(entry);
		return omr_fail(err, OMR_ERR_MAPPING,
				"host address 0x%016" PRIx64 " (%" PRIu64
				" bytes) overlaps a range that is already on the device",
				begin, size);
	}
	entry->serial = ++table->serials;
	*out = entry;
	return true;
}

static void remove_attachments(struct omr_table *table, const struct omr_entry *entry)
{
	struct omr_range *pointer;

	while ((pointer = omr_ranges_from(&table->attachments, entry->host.begin)) &&
	       pointer->begin < entry->host.end) {
		omr_ranges_remove(&table->attachments, pointer);
		free(OMR_CONTAINER(pointer, struct omr_attachment, host));
	}
}

static void remove_duplicate(struct omr_entry *entry, struct omr_range *image)
{
	omr_ranges_remove(&entry->duplicates, image);
	free(OMR_CONTAINER(image, struct duplicate, image));
}

void omr_table_remove(struct omr_table *table, struct omr_entry *entry)
{
	for (struct omr_range *image; (image = omr_ranges_from(&entry->duplicates, 0));)
		remove_duplicate(entry, image);
	remove_attachments(table, entry);
	omr_ranges_remove(&table->entries, &entry->host);
	free(entry);
}

struct omr_entry *omr_table_containing(const struct omr_table *table, uint64_t address)
{
	return entry_of(omr_ranges_containing(&table->entries, address));
}

struct omr_entry *omr_table_up_to(const struct omr_table *table, uint64_t address)
{
	return entry_of(omr_ranges_up_to(&table->entries, address));
}

struct omr_entry *omr_table_overlapping(const struct omr_table *table, uint64_t begin,
					uint64_t size)
{
	struct omr_entry *entry = entry_of(omr_ranges_from(&table->entries, begin));

	if (!entry || size == 0)
		return NULL;
	return entry->host.begin <= begin || entry->host.begin - begin < size ? entry : NULL;
}

struct omr_entry *omr_table_pointee(const struct omr_table *table, uint64_t pointer)
{
	struct omr_entry *above = entry_of(omr_ranges_from(&table->entries, pointer));
	struct omr_entry *below;

	if (above && above->host.begin <= pointer)
		return above;
	below = omr_table_up_to(table, pointer);
	if (below && pointer <= below->base)
		return below;
	return above && above->base <= pointer ? above : NULL;
}

struct omr_entry *omr_table_next(const struct omr_table *table, struct omr_entry *entry)
{
	return entry_of(entry ? omr_ranges_next(&entry->host)
			      : omr_ranges_from(&table->entries, 0));
}

static bool add_duplicate(struct omr_entry *entry, uint32_t image, uint64_t device,
			  const char *name, struct omr_error *err)
{
	struct duplicate *duplicate;

	if (image == entry->image || omr_ranges_containing(&entry->duplicates, image))
		return true;
	duplicate = malloc(sizeof(*duplicate));
	if (!duplicate)
		return omr_fail_memory(err);
	*duplicate = (struct duplicate){{.begin = image, .end = image + UINT64_C(1)}, device, name};
	omr_ranges_insert(&entry->duplicates, &duplicate->image);
	return true;
}

bool omr_table_declare(struct omr_table *table, uint32_t image, enum omr_origin origin,
		       const struct omr_range *host, uint64_t device, const char *name,
		       struct omr_error *err)
{
	struct omr_entry *entry = omr_table_containing(table, host->begin);

	if (entry && entry->origin == origin && entry->host.begin == host->begin &&
	    entry->host.end == host->end)
		return add_duplicate(entry, image, device, name, err);
	if (!omr_table_insert(table, host->begin, host->end - host->begin, origin, &entry, err))
		return false;
	entry->image = image;
	entry->device = device;
	entry->name = name;
	return true;
}

/* Makes the entry stand for another image's copy, to which nothing is attached yet. */
static void promote_duplicate(struct omr_table *table, struct omr_entry *entry,
			      struct omr_range *image)
{
	const struct duplicate *duplicate = OMR_CONTAINER(image, struct duplicate, image);

	remove_attachments(table, entry);
	entry->serial = ++table->serials;
	entry->image = (uint32_t)image->begin;
	entry->device = duplicate->device;
	entry->name = duplicate->name;
	remove_duplicate(entry, image);
}

void omr_table_undeclare(struct omr_table *table, uint32_t image, uint64_t host)
{
	struct omr_entry *entry = omr_table_containing(table, host);
	struct omr_range *other;

	if (!entry)
		return;
	if (entry->image != image) {
		if ((other = omr_ranges_containing(&entry->duplicates, image)))
			remove_duplicate(entry, other);
	} else if ((other = omr_ranges_from(&entry->duplicates, 0))) {
		promote_duplicate(table, entry, other);
	} else {
		omr_table_remove(table, entry);
	}
}

bool omr_table_associate(struct omr_table *table, uint64_t host, uint64_t size, uint64_t device,
			 struct omr_error *err)
{
	struct omr_entry *entry = omr_table_containing(table, host);

	if (entry && entry->origin == OMR_ORIGIN_ASSOCIATED && entry->host.begin == host &&
	    entry->host.end - host == size && entry->device == device)
		return true;
	if (!omr_table_insert(table, host, size, OMR_ORIGIN_ASSOCIATED, &entry, err))
		return false;
	entry->device = device;
	return true;
}

bool omr_table_disassociate(struct omr_table *table, uint64_t host, struct omr_error *err)
{
	struct omr_entry *entry = omr_table_containing(table, host);

	if (!entry || entry->origin != OMR_ORIGIN_ASSOCIATED || entry->host.begin != host)
		return omr_fail(err, OMR_ERR_MAPPING,
				"host address 0x%016" PRIx64
				" was not given to omp_target_associate_ptr",
				host);
	omr_table_remove(table, entry);
	return true;
}
