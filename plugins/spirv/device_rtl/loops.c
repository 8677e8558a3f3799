/*
 * Divides loops and sections among threads. The compiler has normalised each loop to steps of 1.
 *
 * A dynamic or guided schedule assigns its chunks round-robin, as OpenMP allows. Work-items on a
 * CPU run one after the other, so the first would otherwise take them all.
 */
#include "plugins/spirv/device_rtl/runtime.h"

enum {
	STATIC_CHUNKED = 33,
	STATIC_BALANCED_CHUNKED = 45, /* schedule(simd: static, n) */
	DISTRIBUTE_CHUNKED = 91,
	SCHEDULE_MODIFIERS = 3 << 29,
};

/* A thread's iterations, counted from the loop's first. None if `begin` is the trip count. */
struct share {
	uint64_t begin, size;
	uint64_t stride; /* to the next chunk, or else to the end of the loop */
	bool has_last;
};

INLINE uint64_t smaller(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

INLINE struct share contiguous_share(uint64_t trips, uint32_t number, uint32_t count)
{
	uint64_t each = trips / count, spare = trips - each * count;
	uint64_t begin = number * each + smaller(number, spare), size = each + (number < spare);

	return (struct share){begin, size, trips - begin, size && begin + size == trips};
}

INLINE struct share first_chunk(uint64_t trips, uint64_t chunk, uint32_t number, uint32_t count)
{
	uint64_t last = (trips - 1) / chunk, begin = number <= last ? number * chunk : trips;

	if ((uint64_t)number + count <= last)
		return (struct share){begin, chunk, count * chunk, last % count == number};
	return (struct share){begin, smaller(chunk, trips - begin), trips - begin, last == number};
}

INLINE struct share static_share(int32_t schedule, uint64_t trips, int64_t chunk, uint32_t number,
				 uint32_t count)
{
	int32_t kind = schedule & ~SCHEDULE_MODIFIERS;

	if (kind == STATIC_CHUNKED || kind == STATIC_BALANCED_CHUNKED || kind == DISTRIBUTE_CHUNKED)
		return first_chunk(trips, chunk > 0 ? (uint64_t)chunk : 1, number, count);
	return contiguous_share(trips, number, count);
}

INLINE void record_last(context where, bool has_last)
{
	if (where / ONE_LEVEL == 1)
		self()->ran_last = has_last;
}

ENTRY void __kmpc_for_static_fini(void *location, context where)
{
	(void)location, (void)where;
}

/*
 * Each work-item of an SPMD kernel has its own copy of the team's lastprivate variables. Only the
 * one that ran the last iteration may go on to store them.
 */
ENTRY void __kmpc_distribute_static_fini(void *location, context where)
{
	(void)location;
	if (where & MAY_FORK && item_count() > 1 && !self()->ran_last)
		*self()->team_is_last = false;
}

struct loop {
	_Alignas(16) struct loop *outer;
	uint64_t first, trips, chunk;
	uint64_t next; /* the number of this thread's next chunk */
};

INLINE void start_loop(context where, uint64_t first, uint64_t trips, int64_t chunk)
{
	struct loop *loop = stack_push(sizeof(*loop));

	loop->outer = self()->loop;
	loop->first = first;
	loop->trips = trips;
	loop->chunk = chunk > 0 ? (uint64_t)chunk : 1;
	loop->next = thread_number(where);
	self()->loop = loop;
}

INLINE bool next_chunk(context where, uint64_t *lower, uint64_t *upper, int32_t *is_last)
{
	struct loop *loop = self()->loop;
	uint64_t last = (loop->trips - 1) / loop->chunk, begin = loop->next * loop->chunk;

	if (!loop->trips || loop->next > last)
		return false;
	*lower = loop->first + begin;
	*upper = *lower + smaller(loop->chunk, loop->trips - begin) - 1;
	*is_last = loop->next == last;
	record_last(where, loop->next == last);
	loop->next += thread_count(where);
	return true;
}

ENTRY void __kmpc_dispatch_deinit(void *location, context where)
{
	(void)location, (void)where;
	self()->loop = self()->loop->outer;
	stack_pop(sizeof(struct loop));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the parameters are types */
#define LOOP_ENTRIES(suffix, index, step)                                                         \
	INLINE uint64_t trips_##suffix(index lower, index upper)                                  \
	{                                                                                         \
		return upper < lower ? 0 : (uint64_t)upper - (uint64_t)lower + 1;                 \
	}                                                                                         \
                                                                                                  \
	INLINE void divide_##suffix(int32_t schedule, int32_t *is_last, index *lower,             \
				    index *upper, step *stride, step chunk, uint32_t number,      \
				    uint32_t count)                                               \
	{                                                                                         \
		uint64_t trips = trips_##suffix(*lower, *upper);                                  \
		struct share share = static_share(schedule, trips, chunk, number, count);         \
                                                                                                  \
		*is_last = trips && share.has_last;                                               \
		if (!trips)                                                                       \
			return;                                                                   \
		*lower = (index)((uint64_t)*lower + share.begin);                                 \
		*upper = (index)((uint64_t)*lower + share.size - 1);                              \
		*stride = (step)share.stride;                                                     \
	}                                                                                         \
                                                                                                  \
	ENTRY void __kmpc_for_static_init_##suffix(                                               \
		void *location, context where, int32_t schedule, int32_t *is_last, index *lower,  \
		index *upper, step *stride, step increment, step chunk)                           \
	{                                                                                         \
		(void)location, (void)increment;                                                  \
		divide_##suffix(schedule, is_last, lower, upper, stride, chunk,                   \
				thread_number(where), thread_count(where));                       \
		record_last(where, *is_last);                                                     \
	}                                                                                         \
                                                                                                  \
	ENTRY void __kmpc_distribute_static_init_##suffix(                                        \
		void *location, context where, int32_t schedule, int32_t *is_last, index *lower,  \
		index *upper, step *stride, step increment, step chunk)                           \
	{                                                                                         \
		(void)location, (void)where, (void)increment;                                     \
		divide_##suffix(schedule, is_last, lower, upper, stride, chunk, team_number(),    \
				team_count());                                                    \
		self()->team_is_last = is_last;                                                   \
	}                                                                                         \
                                                                                                  \
	ENTRY void __kmpc_dispatch_init_##suffix(void *location, context where, int32_t schedule, \
						 index lower, index upper, step increment,        \
						 step chunk)                                      \
	{                                                                                         \
		(void)location, (void)schedule, (void)increment;                                  \
		start_loop(where, (uint64_t)lower, trips_##suffix(lower, upper), chunk);          \
	}                                                                                         \
                                                                                                  \
	ENTRY int32_t __kmpc_dispatch_next_##suffix(void *location, context where,                \
						    int32_t *is_last, index *lower, index *upper, \
						    step *stride)                                 \
	{                                                                                         \
		uint64_t from, to;                                                                \
                                                                                                  \
		(void)location;                                                                   \
		if (!next_chunk(where, &from, &to, is_last))                                      \
			return false;                                                             \
		*lower = (index)from;                                                             \
		*upper = (index)to;                                                               \
		*stride = 1;                                                                      \
		return true;                                                                      \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

LOOP_ENTRIES(4, int32_t, int32_t)
LOOP_ENTRIES(4u, uint32_t, int32_t)
LOOP_ENTRIES(8, int64_t, int64_t)
LOOP_ENTRIES(8u, uint64_t, int64_t)
