/* A session's device memory. It counts against --memory-limit, and requests may name no other. */
#ifndef OMR_SERVER_WORKER_SESSION_ALLOCATIONS_H
#define OMR_SERVER_WORKER_SESSION_ALLOCATIONS_H

#include "server/worker/session/worker.h"

enum omr_allocation_owner {
	OMR_OWNER_ENTRY,
	OMR_OWNER_PROGRAM, /* a result of omp_target_alloc */
	OMR_OWNER_SPARE,   /* held for a later omp_target_alloc; no other request may name it */
	OMR_OWNER_IMAGE,
};

/* Counts the heap for kernels' malloc against the memory limit, before the device is opened. */
bool omr_allocations_charge_heap(struct omr_worker *worker, struct omr_error *err);

/* Allocates memory for a table entry, at an address as well aligned as the host's. */
bool omr_allocations_create_for_entry(struct omr_worker *worker, struct omr_entry *entry,
				      struct omr_error *err);
/* Allocates memory for omp_target_alloc. Tells the user, once, if the limit prevents it. */
bool omr_allocations_create(struct omr_worker *worker, uint64_t size, uint64_t *address,
			    struct omr_error *err);
/* Returns how many of the device's bytes no program holds, or UINT64_MAX if that is unknown. */
uint64_t omr_allocations_free_memory(const struct omr_worker *worker);
/* Allocates a spare. Returns false, and tells nobody, if the device or the limit has little room.
 */
bool omr_allocations_create_spare(struct omr_worker *worker, uint64_t size, uint64_t *address);
/* Gives the first `size` bytes of a spare to the program. */
bool omr_allocations_use_spare(struct omr_worker *worker, uint64_t address, uint64_t size,
			       struct omr_error *err);
/* Makes a result of omp_target_alloc a spare. Returns false if none begins at `address`. */
bool omr_allocations_keep_as_spare(struct omr_worker *worker, uint64_t address);
void omr_allocations_release_spares(struct omr_worker *worker);
/* Records a variable of a loaded image, so that requests may name it. */
bool omr_allocations_add_variable(struct omr_worker *worker, uint64_t address, uint64_t size,
				  struct omr_error *err);

/* Frees the allocation of that owner that begins at `address`. Returns false if there is none. */
bool omr_allocations_release(struct omr_worker *worker, uint64_t address,
			     enum omr_allocation_owner owner);
void omr_allocations_release_all(struct omr_worker *worker);

/* Returns the last result of omp_target_alloc that begins at or before `address`, or NULL. */
const struct omr_range *omr_allocations_last_until(const struct omr_worker *worker,
						   uint64_t address);
/* Fails unless the span is well-formed and lies in one allocation, which may be a kernel's. */
bool omr_allocations_check(const struct omr_worker *worker, const struct omr_span *span,
			   struct omr_error *err);
/* Tells the user that device addresses may equal the program's, and stops checking for that. */
void omr_allocations_warn_of_overlap(struct omr_worker *worker, const char *reason);

#endif
