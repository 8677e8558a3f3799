#include "core/mapping/operations.h"

struct listing {
	const struct omr_plan *plan;
	omr_operation_list *list;
	struct omr_error *err;
};

static bool add(const struct listing *listing, enum omr_operation_kind kind,
		const struct omr_entry *entry, uint64_t host, uint64_t size)
{
	struct omr_operation operation = {kind, host, size, omr_entry_translate(entry, host)};

	return omr_array_push(listing->list, operation, listing->err);
}

static bool add_entry(const struct listing *listing, enum omr_operation_kind kind,
		      const struct omr_entry *entry)
{
	return add(listing, kind, entry, entry->host.begin, entry->host.end - entry->host.begin);
}

static bool add_transfer(const struct listing *listing, enum omr_operation_kind kind,
			 const struct omr_transfer *transfer)
{
	return add(listing, kind, transfer->entry, transfer->host.address,
		   omr_span_bytes(&transfer->host));
}

/* Adds the allocations from `*next` on that are no newer than `serial`. */
static bool add_allocations(const struct listing *listing, uint64_t serial, size_t *next)
{
	const omr_entry_list *entries = &listing->plan->allocations;

	/* A private buffer has no serial, so it comes as soon as it is reached. */
	for (; *next < entries->count && entries->at[*next]->serial <= serial; ++*next)
		if (!add_entry(listing, OMR_OPERATION_ALLOCATE, entries->at[*next]))
			return false;
	return true;
}

/* Adds each upload right after the allocation that it fills. */
static bool add_entering(const struct listing *listing)
{
	const struct omr_plan *plan = listing->plan;
	size_t next = 0;

	for (size_t i = 0; i < plan->uploads.count; i++) {
		const struct omr_transfer *upload = &plan->uploads.at[i];
		uint64_t serial = upload->entry->serial;

		if (!add_allocations(listing, serial ? serial : UINT64_MAX, &next) ||
		    !add_transfer(listing, OMR_OPERATION_UPLOAD, upload))
			return false;
	}
	if (!add_allocations(listing, UINT64_MAX, &next))
		return false;
	for (size_t i = 0; i < plan->pointer_writes.count; i++) {
		const struct omr_mapped_address *pointer = &plan->pointer_writes.at[i].pointer;

		if (!add(listing, OMR_OPERATION_UPLOAD, pointer->entry, pointer->host,
			 sizeof(uint64_t)))
			return false;
	}
	return true;
}

bool omr_operations_list(const struct omr_plan *plan, enum omr_construct_kind kind,
			 omr_operation_list *list, struct omr_error *err)
{
	const struct listing listing = {plan, list, err};
	size_t downloads = plan->downloads.count;
	bool ok = add_entering(&listing);

	/* Stock libomptarget leaves a construct's items in reverse. */
	for (size_t i = 0; ok && i < downloads; i++)
		ok = add_transfer(
			&listing, OMR_OPERATION_DOWNLOAD,
			&plan->downloads.at[kind == OMR_CONSTRUCT_UPDATE ? i : downloads - 1 - i]);
	for (size_t i = plan->releases.count; ok && i--;)
		ok = add_entry(&listing, OMR_OPERATION_RELEASE, plan->releases.at[i]);
	return ok;
}
