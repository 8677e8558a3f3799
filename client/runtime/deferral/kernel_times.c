#include "client/runtime/deferral/kernel_times.h"

#include <string.h>

#include "core/mapping/construct.h"
#include "core/util/clock.h"
#include "core/util/hash.h"

/* A shape is erratic if its mean error is above both a share of its time and this. */
#define TOLERATED_ERROR ((double)(100 * OMR_MICROSECOND))
#define TOLERATED_SHARE 0.25

enum {
	SHAPES = 4096,	/* a shape takes the place of any other with the same index */
	ARGUMENTS = 16, /* further scalar arguments share these places */
};

struct omr_launch_shape {
	uint64_t hash;
	uint64_t batch; /* the last request of the batch that it last learnt from, or 0 */
	double time, error;
	uint32_t arguments[ARGUMENTS]; /* hashes of those of its last launch */
	uint32_t harmless;	       /* a bit for each that has changed, and the time did not */
};

struct omr_timed_launch {
	uint64_t request, hash, prediction;
	uint32_t
		changed; /* a bit for each argument that changed, and is not known to be harmless */
};

static uint64_t hash_of(const Omr__Launch *launch)
{
	uint64_t words[] = {(uint64_t)launch->image << 32 | launch->symbol, launch->trip_count, 0,
			    0, 0};

	for (size_t i = 0; i < launch->n_teams; i++)
		words[2 + i] = (uint64_t)(uint32_t)launch->teams[i] << 32 | launch->threads[i];
	return omr_hash_of(words, sizeof(words)).low;
}

/* Returns the shape's record, which starts afresh if another shape had its place. */
static struct omr_launch_shape *shape_of(const struct omr_kernel_times *times, uint64_t hash)
{
	struct omr_launch_shape *shape = &times->shapes[hash % SHAPES];

	if (shape->hash != hash)
		*shape = (struct omr_launch_shape){.hash = hash};
	return shape;
}

static double tolerance(double time)
{
	return time * TOLERATED_SHARE > TOLERATED_ERROR ? time * TOLERATED_SHARE : TOLERATED_ERROR;
}

static bool is_steady(const struct omr_launch_shape *shape)
{
	return shape->batch && shape->error <= tolerance(shape->time);
}

/* Stores the construct's scalar arguments in the shape. Returns a bit for each that has changed. */
static uint32_t swap_arguments(struct omr_launch_shape *shape, const Omr__Construct *construct)
{
	uint32_t arguments[ARGUMENTS] = {0}, changed = 0;

	for (size_t i = 0, count = 0; i < construct->n_items; i++) {
		const Omr__Item *item = construct->items[i];
		uint32_t *hash = &arguments[count % ARGUMENTS];

		if (!(item->flags & OMR_MAP_LITERAL))
			continue;
		/* The bytes beyond a small argument's size are undefined. */
		*hash = 31 * *hash + (uint32_t)omr_hash_of(&item->base_address,
							   omr_min(item->size, sizeof(uint64_t)))
					     .low;
		count++;
	}
	for (unsigned i = 0; i < ARGUMENTS; i++)
		changed |= (uint32_t)(arguments[i] != shape->arguments[i]) << i;
	memcpy(shape->arguments, arguments, sizeof(arguments));
	return changed;
}

bool omr_kernel_times_add(struct omr_kernel_times *times, const Omr__Request *request,
			  uint64_t *prediction, struct omr_error *err)
{
	struct omr_timed_launch added = {request->id, .hash = hash_of(request->construct->launch)};
	struct omr_launch_shape *shape;

	if (!times->shapes && !(times->shapes = calloc(SHAPES, sizeof(*times->shapes))))
		return omr_fail_memory(err);
	shape = shape_of(times, added.hash);
	added.changed = swap_arguments(shape, request->construct) & ~shape->harmless;
	added.prediction = is_steady(shape) && !added.changed ? (uint64_t)shape->time + 1 : 0;
	if (!omr_array_push(&times->launches, added, err))
		return false;
	times->predicted += added.prediction;
	*prediction = added.prediction;
	return true;
}

static void learn(struct omr_launch_shape *shape, uint32_t changed, double time, uint64_t batch)
{
	double miss = __builtin_fabs(time - shape->time), weight = is_steady(shape) ? 0.25 : 0.5;

	if (shape->batch && shape->batch != batch && changed) {
		if (miss <= tolerance(shape->time))
			shape->harmless |= changed;
		else
			shape->batch = 0;
	}
	/* One measurement says nothing of the spread, so it starts as too wide. */
	if (!shape->batch) {
		shape->time = time;
		shape->error = 1.5 * tolerance(time);
	} else if (shape->batch != batch) {
		shape->time += weight * (time - shape->time);
		shape->error += weight * (miss - shape->error);
	}
	shape->batch = batch;
}

/* Shares out the time of launches that finished together. Those with no history get what is left.
 */
static void learn_from_batch(struct omr_kernel_times *times, const struct omr_timed_launch *batch,
			     size_t count, double time)
{
	double known = 0, unknown = 0, scale, rest;

	for (size_t i = 0; i < count; i++) {
		const struct omr_launch_shape *shape = shape_of(times, batch[i].hash);

		known += shape->time;
		unknown += !shape->batch;
	}
	scale = known > 0 && (unknown == 0 || known > time) ? time / known : 1;
	rest = (time - scale * known) / (unknown > 0 ? unknown : (double)count);
	for (size_t i = 0; i < count; i++) {
		struct omr_launch_shape *shape = shape_of(times, batch[i].hash);

		learn(shape, batch[i].changed,
		      shape->batch && known > 0 ? scale * shape->time : rest,
		      batch[count - 1].request);
	}
}

static void retire(struct omr_kernel_times *times, uint64_t finished, uint64_t kernel_time,
		   bool learns)
{
	struct omr_timed_launch *launches = times->launches.at;
	size_t end = times->first, count = times->launches.count;

	for (; end < count && launches[end].request <= finished; end++)
		times->predicted -= launches[end].prediction;
	if (end == times->first)
		return;
	kernel_time = omr_max(kernel_time, times->measured);
	if (learns)
		learn_from_batch(times, launches + times->first, end - times->first,
				 (double)(kernel_time - times->measured));
	times->measured = kernel_time;
	times->first = end;
	if (end >= count - end) {
		memmove(launches, launches + end, (count - end) * sizeof(*launches));
		times->launches.count -= end;
		times->first = 0;
	}
}

void omr_kernel_times_update(struct omr_kernel_times *times, uint64_t finished,
			     uint64_t kernel_time)
{
	retire(times, finished, kernel_time, true);
}

void omr_kernel_times_post(struct omr_kernel_times *times, const Omr__Timing *timing)
{
	uint64_t before = times->posted_time;
	size_t count = times->posted_count;

	times->posted_time += timing->duration;
	if (count - times->collected_count == OMR_LENGTH(times->posted))
		return;
	times->posted[count % OMR_LENGTH(times->posted)] = (struct omr_posted_timing){
		timing->request, timing->last_request, before, times->posted_time};
	times->posted_count = count + 1;
}

void omr_kernel_times_collect(struct omr_kernel_times *times)
{
	for (; times->collected_count < times->posted_count; times->collected_count++) {
		const struct omr_posted_timing *timing =
			&times->posted[times->collected_count % OMR_LENGTH(times->posted)];

		retire(times, timing->first - 1, timing->before, false);
		retire(times, timing->last, timing->after, true);
	}
}
