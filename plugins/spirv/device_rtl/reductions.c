/*
 * Reductions within a team and between teams.
 *
 * Only the compiler's callback knows the variables. It passes each piece of them
 * through a "shuffle", and can combine the result with its own. So a thread runs it
 * once to record its pieces, and another runs it to have them replayed. They are
 * combined in the order of threads and teams, so every run gives the same bits.
 */
#include "plugins/spirv/device_rtl/runtime.h"

#define PRIVATE __attribute__((opencl_private))

typedef void shuffle_callback(PRIVATE void *variables, int16_t lane, int16_t offset,
			      int16_t algorithm);
typedef void unused_callback(void);

/* The offsets that select a shuffle's action. The callback passes its offset to the shuffle. */
enum {
	RECORD,
	REPLAY
};

/* What the callback's algorithms do, given the lanes and offsets used here. */
enum {
	COMBINE,
	REPLACE,
	KEEP
};

/* The stack keeps its alignment, so a piece takes two words. */
enum {
	PIECE_WORDS = 2
};

ENTRY uint32_t __kmpc_get_warp_size(void)
{
	return 1;
}

ENTRY int64_t __kmpc_shuffle_int64(int64_t piece, int16_t offset, int16_t width)
{
	(void)width;
	if (offset == RECORD) {
		*(int64_t *)stack_push(PIECE_WORDS * sizeof(piece)) = piece;
		return piece;
	}
	piece = (int64_t)*self()->replaying;
	self()->replaying += PIECE_WORDS;
	return piece;
}

ENTRY int32_t __kmpc_shuffle_int32(int32_t piece, int16_t offset, int16_t width)
{
	return (int32_t)__kmpc_shuffle_int64(piece, offset, width);
}

INLINE void record(shuffle_callback *callback, void *variables)
{
	self()->contribution = stack_push(0);
	callback((PRIVATE void *)variables, 0, RECORD, KEEP);
}

INLINE void replay(shuffle_callback *callback, void *variables, const struct thread *from,
		   int16_t algorithm)
{
	self()->replaying = from->contribution;
	callback((PRIVATE void *)variables, REPLAY, REPLAY, algorithm);
}

/* Combines the values of a team's work-items in the variables of its first work-item. */
INLINE void gather_team(shuffle_callback *callback, void *variables)
{
	uint64_t stack_used = self()->stack_used;

	record(callback, variables);
	team_barrier();
	if (item_number() == 0)
		for (uint32_t item = 1; item < item_count(); item++)
			replay(callback, variables, thread_at(team_number(), item), COMBINE);
	team_barrier();
	self()->stack_used = stack_used;
}

/* This and the teams reduction return 1 to the thread that must add the result to the original. */
ENTRY int32_t __kmpc_nvptx_parallel_reduce_nowait_v2(void *location, uint64_t size, void *variables,
						     shuffle_callback *callback,
						     unused_callback *between_warps)
{
	(void)location, (void)size, (void)between_warps;
	if (!(self()->context & WHOLE_TEAM))
		return 1;
	gather_team(callback, variables);
	return item_number() == 0;
}

ENTRY void *__kmpc_reduction_get_fixed_buffer(void)
{
	return 0;
}

ENTRY int32_t __kmpc_nvptx_teams_reduce_nowait_v2(
	void *location, void *buffer, uint32_t records, uint64_t size, void *variables,
	shuffle_callback *callback, unused_callback *between_warps, unused_callback *copy_out,
	unused_callback *reduce_out, unused_callback *copy_in, unused_callback *reduce_in)
{
	(void)location, (void)buffer, (void)records, (void)size, (void)between_warps;
	(void)copy_out, (void)reduce_out, (void)copy_in, (void)reduce_in;

	/* Each work-item of an SPMD kernel has its own copy of the team's variables to change. */
	if (self()->context & MAY_FORK)
		gather_team(callback, variables);
	if (item_number() != 0)
		return 0;
	record(callback, variables);
	if (__atomic_fetch_add(&scratch->teams_reduced, 1, __ATOMIC_ACQ_REL) != team_count() - 1)
		return 0;
	scratch->teams_reduced = 0;
	for (uint32_t team = 0; team < team_count(); team++)
		replay(callback, variables, thread_at(team, 0), team ? COMBINE : REPLACE);
	return 1;
}
