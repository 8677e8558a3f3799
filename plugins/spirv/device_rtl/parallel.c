/* Parallel regions, and what synchronises their threads. */
#include "plugins/spirv/device_rtl/runtime.h"

/* This type has no prototype, since a region has a parameter for each variable that it captures. */
typedef void outlined_region();

void too_many_arguments(void) __asm__(OMR_SPIRV_TOO_MANY_ARGUMENTS);

/* WORDSk(i) is k arguments from the i-th on. CALLSk(n, ...) is the k cases from n on. */
/* clang-format off */
#define WORDS1(i) words[i]
#define WORDS2(i) WORDS1(i), WORDS1((i) + 1)
#define WORDS4(i) WORDS2(i), WORDS2((i) + 2)
#define WORDS8(i) WORDS4(i), WORDS4((i) + 4)
#define WORDS16(i) WORDS8(i), WORDS8((i) + 8)
#define WORDS32(i) WORDS16(i), WORDS16((i) + 16)
#define WORDS64(i) WORDS32(i), WORDS32((i) + 32)
#define WORDS128(i) WORDS64(i), WORDS64((i) + 64)

#define CALLS1(n, ...) case n: region(__VA_ARGS__); break;
#define CALLS2(n, ...) CALLS1(n, __VA_ARGS__) CALLS1((n) + 1, __VA_ARGS__, WORDS1(n))
#define CALLS4(n, ...) CALLS2(n, __VA_ARGS__) CALLS2((n) + 2, __VA_ARGS__, WORDS2(n))
#define CALLS8(n, ...) CALLS4(n, __VA_ARGS__) CALLS4((n) + 4, __VA_ARGS__, WORDS4(n))
#define CALLS16(n, ...) CALLS8(n, __VA_ARGS__) CALLS8((n) + 8, __VA_ARGS__, WORDS8(n))
#define CALLS32(n, ...) CALLS16(n, __VA_ARGS__) CALLS16((n) + 16, __VA_ARGS__, WORDS16(n))
#define CALLS64(n, ...) CALLS32(n, __VA_ARGS__) CALLS32((n) + 32, __VA_ARGS__, WORDS32(n))
#define CALLS128(n, ...) CALLS64(n, __VA_ARGS__) CALLS64((n) + 64, __VA_ARGS__, WORDS64(n))

_Static_assert(OMR_SPIRV_MAX_ARGUMENTS == 128 + 128 + 16 - 1, "the cases below");

/* Calls the region. `count` is a constant wherever this is inlined, so only one case is left. */
INLINE void invoke(outlined_region *region, context where, void **words, uint64_t count)
{
	int32_t unused = 0;

	switch (count) {
	/* NOLINTBEGIN(clang-diagnostic-deprecated-non-prototype) */
	CALLS128(0, &where, &unused)
	CALLS128(128, &where, &unused, WORDS128(0))
	CALLS16(256, &where, &unused, WORDS128(0), WORDS128(128))
	/* NOLINTEND(clang-diagnostic-deprecated-non-prototype) */
	default:
		too_many_arguments();
	}
}
/* clang-format on */

/*
 * A region has every work-item or one, because a barrier cannot leave some out. The launch has
 * already followed num_threads and `if` wherever the host could evaluate them.
 */
ENTRY void __kmpc_parallel_60(void *location, context outside, int32_t condition, int32_t threads,
			      int32_t binding, outlined_region *region, outlined_region *wrapper,
			      void **words, uint64_t count, int32_t strict)
{
	bool forks = outside & MAY_FORK;
	bool whole = forks && condition && (threads <= 0 || (uint32_t)threads >= item_count());
	context inside = (outside & ~(context)(MAY_FORK | WHOLE_TEAM)) + ONE_LEVEL;

	(void)location, (void)binding, (void)wrapper, (void)strict;
	if (whole)
		inside |= WHOLE_TEAM | OUTER_TEAM;
	if (forks)
		self()->ran_last = false;
	if (whole || !forks || item_number() == 0) {
		self()->context = inside;
		invoke(region, inside, words, count);
		self()->context = outside;
	}
	if (forks)
		team_barrier();
}

/* The two push calls do nothing: the compiler also passes their values to __kmpc_parallel_60. */
ENTRY void __kmpc_push_num_threads(void *location, context where, int32_t threads)
{
	(void)location, (void)where, (void)threads;
}

ENTRY void __kmpc_push_proc_bind(void *location, context where, int32_t binding)
{
	(void)location, (void)where, (void)binding;
}

ENTRY void __kmpc_barrier(void *location, context where)
{
	(void)location;
	if (where & WHOLE_TEAM)
		team_barrier();
}

ENTRY void __kmpc_barrier_simple_spmd(void *location, context where)
{
	__kmpc_barrier(location, where);
}

ENTRY void __kmpc_flush(void *location)
{
	(void)location;
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
}

ENTRY int32_t __kmpc_masked(void *location, context where, int32_t filter)
{
	(void)location;
	return thread_number(where) == (uint32_t)filter;
}

ENTRY int32_t __kmpc_master(void *location, context where)
{
	return __kmpc_masked(location, where, 0);
}

ENTRY int32_t __kmpc_single(void *location, context where)
{
	return __kmpc_masked(location, where, 0);
}

#define EMPTY_ENTRY(name)                              \
	ENTRY void name(void *location, context where) \
	{                                              \
		(void)location, (void)where;           \
	}

EMPTY_ENTRY(__kmpc_end_masked)
EMPTY_ENTRY(__kmpc_end_master)
EMPTY_ENTRY(__kmpc_end_single)

/* The compiler lets a team's threads in one at a time, so the lock is only between teams. */
ENTRY void __kmpc_critical(void *location, context where, uint32_t *lock)
{
	(void)location, (void)where;
	while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE))
		;
}

ENTRY void __kmpc_critical_with_hint(void *location, context where, uint32_t *lock, uint32_t hint)
{
	(void)hint;
	__kmpc_critical(location, where, lock);
}

ENTRY void __kmpc_end_critical(void *location, context where, uint32_t *lock)
{
	(void)location, (void)where;
	(void)__atomic_exchange_n(lock, 0, __ATOMIC_RELEASE);
}

/* Each work-item counts as a warp of its own. */
ENTRY uint64_t __kmpc_warp_active_thread_mask(void)
{
	return 1;
}

ENTRY void __kmpc_syncwarp(uint64_t mask)
{
	(void)mask;
}
