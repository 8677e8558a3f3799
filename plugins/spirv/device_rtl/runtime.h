/*
 * The OpenMP device runtime for clang 22 and spirv64-intel.
 *
 * A team is a work-group. In an SPMD kernel every work-item runs all of the code,
 * and they make up the outermost parallel region. A generic kernel has one
 * work-item for each team, so its parallel regions have one thread.
 *
 * OpenCL has no function pointers. Every entry point is therefore inlined into
 * the program, where the compiler's callbacks become direct calls. State lives in
 * the scratch buffer, because PoCL's work-groups share a module's local variables.
 */
#ifndef OMR_PLUGINS_SPIRV_DEVICE_RTL_RUNTIME_H
#define OMR_PLUGINS_SPIRV_DEVICE_RTL_RUNTIME_H

#include <stdbool.h>
#include <stdint.h>

#include "core/image/spirv/runtime_abi.h"

#define ENTRY __attribute__((always_inline))
#define INLINE static inline __attribute__((always_inline))
#define BUILT_IN __attribute__((overloadable))

BUILT_IN __attribute__((const)) uint64_t __spirv_BuiltInGlobalInvocationId(int dimension);
BUILT_IN __attribute__((const)) uint64_t __spirv_BuiltInLocalInvocationId(int dimension);
BUILT_IN __attribute__((const)) uint64_t __spirv_BuiltInWorkgroupSize(int dimension);
BUILT_IN __attribute__((const)) uint64_t __spirv_BuiltInWorkgroupId(int dimension);
BUILT_IN __attribute__((const)) uint64_t __spirv_BuiltInNumWorkgroups(int dimension);
BUILT_IN __attribute__((convergent)) void __spirv_ControlBarrier(int among, int scope, int order);

/*
 * A thread's position in the nest of regions. The compiler takes this for a global thread number
 * and passes it to most entry points, so after inlining it is usually a constant.
 */
typedef uint32_t context;

enum {
	MAY_FORK = 1,	   /* an SPMD kernel, outside any parallel region */
	WHOLE_TEAM = 2,	   /* the innermost parallel region has every work-item */
	OUTER_TEAM = 4,	   /* the outermost parallel region has every work-item */
	ONE_LEVEL = 1 << 3 /* the higher bits count the parallel regions */
};

struct thread {
	_Alignas(OMR_SPIRV_THREAD_SIZE) context context;
	bool ran_last; /* the thread ran the last iteration of its latest outermost loop */
	uint64_t stack_used;
	struct loop *loop;	/* the innermost loop with a dynamic schedule */
	int32_t *team_is_last;	/* the compiler's flag for the distribute loop */
	uint64_t *contribution; /* the thread's values for the current reduction */
	uint64_t *replaying;	/* the next word of another thread's contribution */
};

_Static_assert(sizeof(struct thread) == OMR_SPIRV_THREAD_SIZE, "the backend makes room for it");

extern struct omr_spirv_scratch *scratch __asm__(OMR_SPIRV_MARKER);

/* Records how much stack would have been enough, for the backend to report. */
void record_overflow(uint64_t wanted) __asm__(OMR_SPIRV_OVERFLOW);

INLINE uint32_t item_number(void)
{
	return (uint32_t)__spirv_BuiltInLocalInvocationId(0);
}

INLINE uint32_t item_count(void)
{
	return (uint32_t)__spirv_BuiltInWorkgroupSize(0);
}

INLINE uint32_t team_number(void)
{
	return (uint32_t)__spirv_BuiltInWorkgroupId(0);
}

INLINE uint32_t team_count(void)
{
	return (uint32_t)__spirv_BuiltInNumWorkgroups(0);
}

INLINE uint32_t thread_number(context where)
{
	return where & WHOLE_TEAM ? item_number() : 0;
}

INLINE uint32_t thread_count(context where)
{
	return where & WHOLE_TEAM ? item_count() : 1;
}

INLINE void team_barrier(void)
{
	const int work_group = 2, sequential = 0x10, local_and_global = 0x300;

	__spirv_ControlBarrier(work_group, work_group, sequential | local_and_global);
}

INLINE uint64_t grid_index(uint32_t team, uint32_t item)
{
	return (uint64_t)team * item_count() + item;
}

INLINE struct thread *thread_at(uint32_t team, uint32_t item)
{
	return (struct thread *)(scratch + 1) + grid_index(team, item);
}

INLINE struct thread *self(void)
{
	return (struct thread *)(scratch + 1) + __spirv_BuiltInGlobalInvocationId(0);
}

/* Allocates on the thread's stack. An overflow reuses others' memory, and fails the launch. */
INLINE void *stack_push(uint64_t size)
{
	char *stacks = (char *)thread_at(team_count(), 0), *end = (char *)scratch + scratch->size;
	uint64_t each = (uint64_t)(end - stacks) / grid_index(team_count(), 0) & -UINT64_C(64);
	uint64_t before = self()->stack_used, after = before + size;

	self()->stack_used = after;
	if (after <= each)
		return stacks + each * __spirv_BuiltInGlobalInvocationId(0) + before;
	record_overflow(after);
	return stacks;
}

INLINE void stack_pop(uint64_t size)
{
	self()->stack_used -= size;
}

#endif
