/* Shares loops and reductions among the teams of teams.h, of which libomp knows nothing. */
#include <pthread.h>

#include "core/util/array.h"
#include "plugins/host/teams.h"

/* The compiler's numbers for dist_schedule. */
enum {
	DISTRIBUTE_CHUNKED = 91,
	DISTRIBUTE = 92,
};

/* A team's iterations, counted from 0: `count` from `first`, and again at every `stride`. */
struct team_share {
	uint64_t first, count, stride;
	bool has_last;
};

static struct team_share share_of(uint64_t trips, uint64_t chunk)
{
	uint64_t team = (uint64_t)omp_get_team_num(), teams = (uint64_t)omp_get_num_teams();
	uint64_t size = trips / teams, extra = trips % teams, chunks;

	if (!chunk || !trips)
		return (struct team_share){team * size + omr_min(team, extra),
					   size + (team < extra), trips,
					   team + 1 == omr_min(teams, trips)};
	chunk = omr_min(chunk, trips);
	chunks = (trips - 1) / chunk + 1;
	if (team >= chunks)
		return (struct team_share){.first = trips, .stride = trips};
	return (struct team_share){team * chunk, chunk, chunk * omr_min(teams, chunks),
				   team == (chunks - 1) % teams};
}

/* Defines the start of a static loop. The compiler makes a distribute loop count up by 1. */
#define STATIC_INIT(suffix, type, step)                                                           \
	OMR_OVERRIDE OMR_STATIC_INIT(__kmpc_for_static_init_##suffix, type, step);                \
	OMR_STATIC_INIT(__kmpc_for_static_init_##suffix, type, step)                              \
	{                                                                                         \
		struct team_share share;                                                          \
                                                                                                  \
		if (schedule != DISTRIBUTE && schedule != DISTRIBUTE_CHUNKED) {                   \
			omr_openmp_prepare_thread();                                              \
			omr_libomp.for_static_init_##suffix(location, thread, schedule, last,     \
							    lower, upper, stride, increment,      \
							    chunk);                               \
			return;                                                                   \
		}                                                                                 \
		share = share_of(*upper < *lower ? 0 : (uint64_t)*upper - (uint64_t)*lower + 1,   \
				 schedule == DISTRIBUTE ? 0 : (uint64_t)(chunk > 0 ? chunk : 1)); \
		*lower = (type)((uint64_t)*lower + share.first);                                  \
		if (share.count)                                                                  \
			*upper = (type)((uint64_t)*lower + share.count - 1);                      \
		*stride = (step)share.stride;                                                     \
		*last = share.has_last;                                                           \
	}

STATIC_INIT(4, int32_t, int32_t)
STATIC_INIT(4u, uint32_t, int32_t)
STATIC_INIT(8, int64_t, int64_t)
STATIC_INIT(8u, uint64_t, int64_t)

static pthread_mutex_t reduction_lock = PTHREAD_MUTEX_INITIALIZER;

/* Defines both ends of a reduction. An answer of 1 has the caller combine its own part. */
#define REDUCTION(name)                                                                      \
	OMR_OVERRIDE omr_reduce __kmpc_##name;                                               \
	OMR_OVERRIDE void __kmpc_end_##name(void *location, int32_t thread, void *lock);     \
                                                                                             \
	int32_t __kmpc_##name(void *location, int32_t thread, int32_t count, size_t size,    \
			      void *data, void (*combine)(void *, void *), void *lock)       \
	{                                                                                    \
		if (!omr_teams_share_reduction())                                            \
			return omr_libomp.name(location, thread, count, size, data, combine, \
					       lock);                                        \
		pthread_mutex_lock(&reduction_lock);                                         \
		return 1;                                                                    \
	}                                                                                    \
                                                                                             \
	void __kmpc_end_##name(void *location, int32_t thread, void *lock)                   \
	{                                                                                    \
		if (omr_teams_share_reduction())                                             \
			pthread_mutex_unlock(&reduction_lock);                               \
		else                                                                         \
			omr_libomp.end_##name(location, thread, lock);                       \
	}

REDUCTION(reduce)
REDUCTION(reduce_nowait)
