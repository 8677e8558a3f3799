/*
 * Lets omp_target_alloc return without asking. A spare is memory that the worker holds for a later
 * allocation: either the program has freed it, or it came with an earlier one.
 *
 * Spares must never be why memory runs out. So the device holds no more than the program has had
 * at once plus a small margin, nor more than its limit, nor more than half of what was last
 * seen free. Before a request would take it past any of those, all spares are freed. The caller
 * provides any locking.
 */
#ifndef OMR_CLIENT_RUNTIME_DEFERRAL_SPARES_H
#define OMR_CLIENT_RUNTIME_DEFERRAL_SPARES_H

#include "core/util/array.h"
#include "core/util/ranges.h"
#include "proto/device.pb-c.h"

/* One device's memory. Zero it, and then call omr_spares_init(). */
struct omr_spares {
	OMR_ARRAY(struct omr_spare) list;
	struct omr_ranges allocations; /* those of omp_target_alloc */
	uint64_t used, peak;	       /* bytes that are mapped or allocated: now, and at most */
	uint64_t spare;		       /* bytes in spares, with those that have been asked for */
	uint64_t unasked;	       /* bytes by which allocations exceed their sizes */
	uint64_t device_memory, margin, most_spare;
	uint64_t
		ceiling; /* what there is sure to be room for in `used` and `spare`; 0 if unknown */
	size_t orders;	 /* allocations that await their replies */
	bool is_limited;
	uint32_t batch;	     /* how many spares the next allocation that waits may ask for */
	uint64_t generation; /* counts the times that all spares were freed */
};

/* What an allocation that waits must remember until its reply. */
struct omr_spares_order {
	uint64_t generation, held;
	bool may_be_in_the_way; /* spares existed, so a refusal is not final */
	bool is_held_known;	/* no earlier order could still be refused */
};

void omr_spares_init(struct omr_spares *spares, uint64_t device_memory);

/* Fills in an Allocate whose size is set. It needs a reply unless its `spare` is set on return. */
bool omr_spares_allocate(struct omr_spares *spares, Omr__Request *request,
			 struct omr_spares_order *order, struct omr_error *err);
/* Records the reply to such a request, which has at least one address. */
bool omr_spares_receive(struct omr_spares *spares, const Omr__Allocate *message,
			const struct omr_spares_order *order, const Omr__Reply *reply,
			struct omr_error *err);
/* Fills in a Release whose address is set. */
void omr_spares_release(struct omr_spares *spares, Omr__Release *message);

/* Records that a construct allocates `added` bytes, and then frees `removed`. */
void omr_spares_map(struct omr_spares *spares, Omr__Request *request, uint64_t added,
		    uint64_t removed);
/* Makes the request free all spares, since it takes an unknown amount of memory. */
void omr_spares_make_way(struct omr_spares *spares, Omr__Request *request);

#endif
