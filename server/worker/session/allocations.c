#include "server/worker/session/allocations.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/util/units.h"
#include "server/worker/session/omptarget_info.h"

enum {
	LARGEST_ALIGNMENT = 64 << 10,
	SPARE_DIVISOR = 2,    /* a new spare leaves at least the memory limit divided by this */
	BASE_ALIGNMENT = 256, /* how much of a variable's alignment even its smallest part keeps */
};

struct omr_allocation {
	struct omr_range range;
	enum omr_allocation_owner owner;
	uint64_t base, padded_size;	 /* of the backend's memory; 0 for an image's variable */
	LIST_ENTRY(omr_allocation) link; /* among the spares */
};

static void set_memory(struct omr_worker *worker, uint64_t memory)
{
	worker->memory = memory;
	atomic_store_explicit(&worker->framer.channel->state->worker.stats.memory, memory,
			      memory_order_relaxed);
}

static bool is_over_limit(const struct omr_worker *worker, uint64_t size)
{
	return omr_exceeds(worker->memory + omr_min(size, INT64_MAX), worker->limits.memory);
}

static bool check_limit(const struct omr_worker *worker, uint64_t size, struct omr_error *err)
{
	return !is_over_limit(worker, size) ||
	       omr_worker_refuse(worker, err, OMR_ERR_NO_MEMORY,
				 "the server's --memory-limit is %s, and this program holds %s",
				 omr_size_text(worker->limits.memory).text,
				 omr_size_text(worker->memory).text);
}

bool omr_allocations_charge_heap(struct omr_worker *worker, struct omr_error *err)
{
	/* Kernels on the caller's thread use the process's heap, which the monitor limits. */
	uint64_t size =
		worker->backend->caller_stack ? 0 : omr_min(worker->settings.heap_size, INT64_MAX);

	if (!check_limit(worker, size, err)) {
		omr_error_prepend(err, "LIBOMPTARGET_HEAP_SIZE asks for %" PRIu64 " bytes, but ",
				  size);
		return false;
	}
	set_memory(worker, size);
	return true;
}

static bool insert(struct omr_worker *worker, const struct omr_allocation *wanted,
		   struct omr_error *err)
{
	struct omr_allocation *allocation = malloc(sizeof(*allocation));

	if (!allocation)
		return omr_fail_memory(err);
	*allocation = *wanted;
	if (allocation->range.begin < allocation->range.end &&
	    omr_ranges_insert(&worker->allocations, &allocation->range)) {
		set_memory(worker,
			   worker->memory + (allocation->range.end - allocation->range.begin));
		return true;
	}
	free(allocation);
	return omr_fail(err, OMR_ERR_INVALID, "device address 0x%016" PRIx64 " is in use twice",
			wanted->range.begin);
}

void omr_allocations_warn_of_overlap(struct omr_worker *worker, const char *reason)
{
	omr_omptarget_info_log(
		OMR_LOG_NOTICE,
		"%s, so a device address may equal one of the program's: name device "
		"pointers in is_device_ptr",
		reason);
	worker->address_range.end = 0;
}

/* Warns, once, if the driver has put new memory where the program may have its own. */
static void check_address(struct omr_worker *worker, uint64_t address)
{
	if (worker->address_range.end &&
	    (address < worker->address_range.begin || address >= worker->address_range.end))
		omr_allocations_warn_of_overlap(worker,
						"the device's driver chooses its own addresses");
}

/* Allocates `size` bytes at an address that is `offset` more than a multiple of `alignment`. */
static bool allocate(struct omr_worker *worker, uint64_t size, uint64_t alignment, uint64_t offset,
		     enum omr_allocation_owner owner, uint64_t *address, struct omr_error *err)
{
	uint64_t padding = alignment - omr_min(alignment, OMR_BACKEND_ALIGNMENT) +
			   offset % OMR_BACKEND_ALIGNMENT;
	struct omr_allocation allocation = {.owner = owner};

	/* A cap of half the address space keeps a backend's own rounding from overflowing. */
	if (size > INT64_MAX)
		return omr_fail(err, OMR_ERR_NO_MEMORY, "no device is that large");
	allocation.padded_size = size + padding;
	if (!check_limit(worker, size, err) ||
	    !worker->backend->allocate(allocation.padded_size, &allocation.base, err))
		return false;
	check_address(worker, allocation.base);
	allocation.range.begin = allocation.base + ((offset - allocation.base) & (alignment - 1));
	allocation.range.end = allocation.range.begin + size;
	if (!insert(worker, &allocation, err)) {
		worker->backend->release(allocation.base, allocation.padded_size);
		return false;
	}
	*address = allocation.range.begin;
	return true;
}

static uint64_t alignment_of(uint64_t address)
{
	address |= LARGEST_ALIGNMENT;
	return address & -address;
}

/* Returns the alignment of the best aligned address in the range. */
static uint64_t best_alignment_in(const struct omr_range *range)
{
	uint64_t alignment = LARGEST_ALIGNMENT;

	while (((range->end - 1) & -alignment) < range->begin)
		alignment /= 2;
	return alignment;
}

bool omr_allocations_create_for_entry(struct omr_worker *worker, struct omr_entry *entry,
				      struct omr_error *err)
{
	/*
	 * The types in the range are unknown. The alignment of each divides the variable's address,
	 * and also some address in the range, which spares the small sections of an aligned array.
	 */
	uint64_t of_types = omr_min(alignment_of(entry->base),
				    omr_max(best_alignment_in(&entry->host), BASE_ALIGNMENT));
	uint64_t alignment = omr_max(of_types, alignment_of(entry->host.begin));

	return allocate(worker, entry->host.end - entry->host.begin, alignment,
			entry->host.begin & (alignment - 1), OMR_OWNER_ENTRY, &entry->device, err);
}

bool omr_allocations_create(struct omr_worker *worker, uint64_t size, uint64_t *address,
			    struct omr_error *err)
{
	if (allocate(worker, size, 1, 0, OMR_OWNER_PROGRAM, address, err))
		return true;
	/* The program sees only NULL, and may be probing for the most that it can have. */
	if (is_over_limit(worker, size) && !worker->warned_of_limit) {
		omr_omptarget_info_log(OMR_LOG_NOTICE,
				       "omp_target_alloc gives NULL for %" PRIu64 " bytes: %s",
				       size, err->text);
		worker->warned_of_limit = true;
	}
	return false;
}

bool omr_allocations_add_variable(struct omr_worker *worker, uint64_t address, uint64_t size,
				  struct omr_error *err)
{
	struct omr_allocation allocation = {{.begin = address, .end = address + size},
					    .owner = OMR_OWNER_IMAGE};

	/* An alias names the same variable twice. */
	return omr_ranges_containing(&worker->allocations, address) ||
	       (check_limit(worker, size, err) && insert(worker, &allocation, err));
}

static void release(struct omr_worker *worker, struct omr_allocation *allocation)
{
	if (allocation->owner == OMR_OWNER_SPARE)
		LIST_REMOVE(allocation, link);
	if (allocation->padded_size)
		worker->backend->release(allocation->base, allocation->padded_size);
	set_memory(worker, worker->memory - (allocation->range.end - allocation->range.begin));
	omr_ranges_remove(&worker->allocations, &allocation->range);
	free(allocation);
}

static struct omr_allocation *containing(const struct omr_worker *worker, uint64_t address)
{
	struct omr_range *range = omr_ranges_containing(&worker->allocations, address);

	return range ? OMR_CONTAINER(range, struct omr_allocation, range) : NULL;
}

/* Returns the allocation of that owner that begins at `address`, or NULL. */
static struct omr_allocation *find(const struct omr_worker *worker, uint64_t address,
				   enum omr_allocation_owner owner)
{
	struct omr_allocation *allocation = containing(worker, address);

	return allocation && allocation->range.begin == address && allocation->owner == owner
		       ? allocation
		       : NULL;
}

bool omr_allocations_release(struct omr_worker *worker, uint64_t address,
			     enum omr_allocation_owner owner)
{
	struct omr_allocation *allocation = find(worker, address, owner);

	if (!allocation)
		return false;
	release(worker, allocation);
	return true;
}

void omr_allocations_release_all(struct omr_worker *worker)
{
	for (struct omr_range *range; (range = omr_ranges_from(&worker->allocations, 0));)
		release(worker, OMR_CONTAINER(range, struct omr_allocation, range));
}

/* Changes how much of the backend's memory an allocation covers. */
static void resize(struct omr_worker *worker, struct omr_allocation *allocation, uint64_t size)
{
	set_memory(worker,
		   worker->memory - (allocation->range.end - allocation->range.begin) + size);
	allocation->range.end = allocation->range.begin + size;
}

bool omr_allocations_keep_as_spare(struct omr_worker *worker, uint64_t address)
{
	struct omr_allocation *allocation = find(worker, address, OMR_OWNER_PROGRAM);

	if (!allocation)
		return false;
	allocation->owner = OMR_OWNER_SPARE;
	resize(worker, allocation, allocation->padded_size);
	LIST_INSERT_HEAD(&worker->spares, allocation, link);
	return true;
}

uint64_t omr_allocations_free_memory(const struct omr_worker *worker)
{
	return worker->backend->free_memory ? worker->backend->free_memory() : UINT64_MAX;
}

bool omr_allocations_create_spare(struct omr_worker *worker, uint64_t size, uint64_t *address)
{
	struct omr_error ignored;

	return size &&
	       !is_over_limit(worker,
			      omr_min(size, INT64_MAX) + worker->limits.memory / SPARE_DIVISOR) &&
	       allocate(worker, size, 1, 0, OMR_OWNER_PROGRAM, address, &ignored) &&
	       omr_allocations_keep_as_spare(worker, *address);
}

bool omr_allocations_use_spare(struct omr_worker *worker, uint64_t address, uint64_t size,
			       struct omr_error *err)
{
	struct omr_allocation *allocation = find(worker, address, OMR_OWNER_SPARE);

	/* Bytes that are left over would escape the limit. */
	if (!allocation || !size || size > allocation->padded_size ||
	    (worker->limits.memory && size < allocation->padded_size))
		return omr_fail(err, OMR_ERR_INVALID,
				"no spare at device address 0x%016" PRIx64 " suits %" PRIu64
				" bytes",
				address, size);
	allocation->owner = OMR_OWNER_PROGRAM;
	resize(worker, allocation, size);
	LIST_REMOVE(allocation, link);
	return true;
}

void omr_allocations_release_spares(struct omr_worker *worker)
{
	for (struct omr_allocation *spare = LIST_FIRST(&worker->spares), *next; spare;
	     spare = next) {
		next = LIST_NEXT(spare, link);
		release(worker, spare);
	}
}

const struct omr_range *omr_allocations_last_until(const struct omr_worker *worker,
						   uint64_t address)
{
	const struct omr_range *last = NULL;

	for (struct omr_range *range = omr_ranges_from(&worker->allocations, 0);
	     range && range->begin <= address;
	     range = omr_ranges_from(&worker->allocations, range->end))
		if (OMR_CONTAINER(range, struct omr_allocation, range)->owner == OMR_OWNER_PROGRAM)
			last = range;
	return last;
}

bool omr_allocations_check(const struct omr_worker *worker, const struct omr_span *span,
			   struct omr_error *err)
{
	const struct omr_allocation *allocation = containing(worker, span->address);
	const struct omr_range *range =
		allocation && allocation->owner != OMR_OWNER_SPARE ? &allocation->range : NULL;
	uint64_t extent;

	if (!omr_span_extent(span, &extent))
		return omr_fail(err, OMR_ERR_INVALID,
				"the size or stride at device address 0x%016" PRIx64
				" is impossible",
				span->address);
	if (!range && worker->backend->owns && worker->backend->owns(span->address, extent))
		return true;
	if (!range)
		return omr_fail(
			err, OMR_ERR_INVALID,
			"unknown device address 0x%016" PRIx64
			": it is not in memory that this process or its kernels have mapped or allocated on device %u, or the copy runs past that. It may have been freed, or come from before a fork or from malloc on an NVIDIA GPU.",
			span->address, worker->settings.device_number);
	if (extent > range->end - span->address)
		return omr_fail(err, OMR_ERR_INVALID,
				"%" PRIu64 " bytes at device address 0x%016" PRIx64
				" run past the end of its allocation, which has %" PRIu64 " left",
				extent, span->address, range->end - span->address);
	return true;
}
