#include "client/runtime/deferral/kernel_times.h"

#include <string.h>

#include "core/util/clock.h"
#include "core/util/hash.h"

/* A shape is erratic if its mean error is above both a share of its time and this. */
#define TOLERATED_ERROR ((double)(100 * OMR_MICROSECOND))
#define TOLERATED_SHARE 0.25

enum {
	SHAPES = 4096 /* a shape takes the place of any other with the same index */
};

struct omr_launch_shape {
	uint64_t hash;
	uint64_t batch; /* the last request of the batch that it last learnt from, or 0 */
	double time, error;
};

struct omr_timed_launch {
	uint64_t request, hash, prediction;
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

static bool is_steady(const struct omr_launch_shape *shape)
{
	return shape->batch &&
	       (shape->error <= TOLERATED_ERROR || shape->error <= TOLERATED_SHARE * shape->time);
}

bool omr_kernel_times_add(struct omr_kernel_times *times, uint64_t request,
			  const Omr__Launch *launch, uint64_t *prediction, struct omr_error *err)
{
	struct omr_timed_launch added = {request, .hash = hash_of(launch)};
	const struct omr_launch_shape *shape;

	if (!times->shapes && !(times->shapes = calloc(SHAPES, sizeof(*times->shapes))))
		return omr_fail_memory(err);
	shape = shape_of(times, added.hash);
	added.prediction = is_steady(shape) ? (uint64_t)shape->time + 1 : 0;
	if (!omr_array_push(&times->launches, added, err))
		return false;
	times->predicted += added.prediction;
	*prediction = added.prediction;
	return true;
}

static void learn(struct omr_launch_shape *shape, double time, uint64_t batch)
{
	double miss = __builtin_fabs(time - shape->time), weight = is_steady(shape) ? 0.25 : 0.5;

	/* One measurement says nothing of the spread, so it starts as too wide. */
	if (!shape->batch) {
		shape->time = time;
		shape->error =
			1.5 * (time * TOLERATED_SHARE > TOLERATED_ERROR ? time * TOLERATED_SHARE
									: TOLERATED_ERROR);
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

		learn(shape, shape->batch && known > 0 ? scale * shape->time : rest,
		      batch[count - 1].request);
	}
}

void omr_kernel_times_update(struct omr_kernel_times *times, uint64_t finished,
			     uint64_t kernel_time)
{
	struct omr_timed_launch *launches = times->launches.at;
	size_t end = times->first, count = times->launches.count;

	for (; end < count && launches[end].request <= finished; end++)
		times->predicted -= launches[end].prediction;
	if (end == times->first)
		return;
	kernel_time = omr_max(kernel_time, times->measured);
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
