#include "client/runtime/deferral/spares.h"

#include "proto/constants.h"

enum {
	MAX_MARGIN = 64 << 20,
	MARGIN_DIVISOR = 256, /* of the device's memory */
	SPARE_DIVISOR = 8,    /* other programs may need the rest of the device */
	SMALL = 256 << 10,    /* a spare of this size serves any smaller allocation */
	MAX_SPARES = 1024,
	FIRST_BATCH = 4,
};

struct omr_spare {
	uint64_t address, capacity;
};

struct program_allocation {
	struct omr_range key; /* its address */
	uint64_t size, capacity;
};

void omr_spares_init(struct omr_spares *spares, uint64_t device_memory)
{
	spares->device_memory = device_memory;
	spares->margin = omr_min(device_memory / MARGIN_DIVISOR, MAX_MARGIN);
	spares->most_spare = device_memory / SPARE_DIVISOR;
	spares->batch = FIRST_BATCH;
}

static void free_all(struct omr_spares *spares, Omr__Request *request)
{
	if (!spares->spare)
		return;
	request->frees_spares = true;
	spares->list.count = spares->spare = 0;
	spares->generation++;
}

static bool is_within_bounds(const struct omr_spares *spares, uint64_t more)
{
	uint64_t held = spares->used + more + spares->spare;

	return held <= spares->ceiling &&
	       held <= omr_max(spares->peak, spares->used + more) + spares->margin;
}

static void use(struct omr_spares *spares, uint64_t size)
{
	spares->used += size;
	spares->peak = omr_max(spares->peak, spares->used);
}

static bool add_allocation(struct omr_spares *spares, struct omr_spare memory, uint64_t size,
			   struct omr_error *err)
{
	struct program_allocation *allocation = malloc(sizeof(*allocation));

	if (!allocation)
		return omr_fail_memory(err);
	*allocation =
		(struct program_allocation){OMR_RANGE_KEY(memory.address), size, memory.capacity};
	if (memory.address < UINT64_MAX &&
	    omr_ranges_insert(&spares->allocations, &allocation->key)) {
		spares->unasked += memory.capacity - size;
		return true;
	}
	free(allocation);
	return omr_fail(err, OMR_ERR_INVALID, "the server gave out a device address twice");
}

/* Returns the smallest spare that suits the size, or NULL. */
static struct omr_spare *find_spare(const struct omr_spares *spares, uint64_t size)
{
	uint64_t allowed =
		spares->is_limited ? 0 : spares->margin - omr_min(spares->margin, spares->unasked);
	uint64_t most = omr_min(size + allowed, omr_max(2 * size, SMALL));
	struct omr_spare *best = NULL;

	for (size_t i = spares->list.count; i-- && (!best || best->capacity != size);) {
		struct omr_spare *spare = &spares->list.at[i];

		if (size <= spare->capacity && spare->capacity <= most) {
			best = spare;
			most = spare->capacity - 1;
		}
	}
	return best;
}

/* Asks for new spares in up to half of the margin, which leaves the rest for what is freed. */
static void ask_for_spares(struct omr_spares *spares, Omr__Allocate *message)
{
	uint64_t room = spares->margin / 2 - omr_min(spares->margin / 2, spares->spare);

	message->spare_size = omr_max(message->size, spares->is_limited ? 1 : SMALL);
	message->spare_count = (uint32_t)omr_min(spares->batch, room / message->spare_size);
	spares->spare += message->spare_count * message->spare_size;
	spares->batch = (uint32_t)omr_min(2 * (uint64_t)spares->batch, OMR_MAX_NEW_SPARES);
}

/* Returns the size that an Allocate counts as. A cap keeps the sums of hopeless ones in range. */
static uint64_t counted_size(const Omr__Allocate *message)
{
	return omr_min(message->size, UINT64_C(1) << 50);
}

bool omr_spares_allocate(struct omr_spares *spares, Omr__Request *request,
			 struct omr_spares_order *order, struct omr_error *err)
{
	Omr__Allocate *message = request->allocate;
	uint64_t size = counted_size(message);
	struct omr_spare *spare = find_spare(spares, size), taken;

	if (spare) {
		taken = *spare;
		*spare = spares->list.at[--spares->list.count];
		spares->spare -= taken.capacity;
		use(spares, taken.capacity);
		message->spare = taken.address;
		return add_allocation(spares, taken, size, err);
	}
	if (!is_within_bounds(spares, size) || spares->list.count >= MAX_SPARES)
		free_all(spares, request);
	spares->used += size;
	*order = (struct omr_spares_order){spares->generation, spares->used + spares->spare,
					   .may_be_in_the_way = spares->spare,
					   .is_held_known = spares->orders++ == 0};
	ask_for_spares(spares, message);
	return true;
}

static void learn_limit(struct omr_spares *spares, const Omr__Reply *reply)
{
	spares->is_limited = reply->memory_limit;
	if (spares->is_limited)
		spares->most_spare =
			omr_min(spares->most_spare, reply->memory_limit / SPARE_DIVISOR);
}

/* Returns how much more the device can surely hold. Padding and the driver may need half. */
static uint64_t room_in(const struct omr_spares *spares, const Omr__Reply *reply)
{
	uint64_t memory = spares->device_memory, limit = reply->memory_limit;
	uint64_t room = omr_min(reply->free_memory, memory - omr_min(memory, reply->memory)) / 2;

	return limit ? omr_min(room, limit - omr_min(limit, reply->memory)) : room;
}

bool omr_spares_receive(struct omr_spares *spares, const Omr__Allocate *message,
			const struct omr_spares_order *order, const Omr__Reply *reply,
			struct omr_error *err)
{
	uint64_t size = counted_size(message);
	uint64_t capacity = reply->memory_limit ? size : message->spare_size;
	size_t count = omr_min(reply->n_addresses - 1, message->spare_count);

	if (order->generation == spares->generation) {
		spares->spare += count * capacity - message->spare_count * message->spare_size;
		learn_limit(spares, reply);
		if (order->is_held_known)
			spares->ceiling = order->held + count * capacity + room_in(spares, reply);
		for (size_t i = 1; i <= count; i++)
			if (!omr_array_push(&spares->list,
					    ((struct omr_spare){reply->addresses[i], capacity}),
					    err))
				return false;
	}
	spares->orders--;
	spares->used -= size;
	if (!reply->addresses[0]) {
		/* The device may be nearly full, and the program about to take all that is left. */
		spares->margin = 0;
		spares->ceiling = 0;
		return true;
	}
	use(spares, size);
	return add_allocation(spares, (struct omr_spare){reply->addresses[0], size}, size, err);
}

void omr_spares_release(struct omr_spares *spares, Omr__Release *message)
{
	struct omr_range *key = omr_ranges_containing(&spares->allocations, message->address);
	struct program_allocation *allocation;
	struct omr_spare spare;

	if (!key)
		return; /* the worker will say what is wrong */
	allocation = OMR_CONTAINER(key, struct program_allocation, key);
	spare = (struct omr_spare){message->address, allocation->capacity};
	message->keeps = is_within_bounds(spares, 0) && spares->list.count < MAX_SPARES &&
			 spares->spare + spare.capacity <= spares->most_spare &&
			 omr_array_push(&spares->list, spare, NULL);
	spares->used -= spare.capacity;
	spares->spare += message->keeps ? spare.capacity : 0;
	spares->unasked -= spare.capacity - allocation->size;
	omr_ranges_remove(&spares->allocations, key);
	free(allocation);
}

void omr_spares_map(struct omr_spares *spares, Omr__Request *request, uint64_t added,
		    uint64_t removed)
{
	if (added && !is_within_bounds(spares, added))
		free_all(spares, request);
	use(spares, added);
	spares->used -= removed;
}

void omr_spares_make_way(struct omr_spares *spares, Omr__Request *request)
{
	free_all(spares, request);
	spares->generation++;
	spares->ceiling = 0;
}
