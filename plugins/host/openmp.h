/* Loads the server's libomp, and sets it up to act as one device. */
#ifndef OMR_PLUGINS_HOST_OPENMP_H
#define OMR_PLUGINS_HOST_OPENMP_H

#include "plugins/backend.h"

/* Images find a function with this attribute before libomp's own, which acts for the host. */
#define OMR_OVERRIDE __attribute__((visibility("default")))

typedef void omr_microtask(int32_t *thread, int32_t *number, void *argument);
typedef int32_t omr_reduce(void *location, int32_t thread, int32_t count, size_t size, void *data,
			   void (*combine)(void *, void *), void *lock);

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define OMR_STATIC_INIT(name, type, step)                                                       \
	void name(void *location, int32_t thread, int32_t schedule, int32_t *last, type *lower, \
		  type *upper, step *stride, step increment, step chunk)
/* NOLINTEND(bugprone-macro-parentheses) */

/* libomp's own functions. openmp.c has their names. */
extern struct omr_libomp_api {
	int32_t (*global_thread_num)(void *location);
	void (*fork_call)(void *location, int32_t count, omr_microtask *task, ...);
	void (*push_num_threads)(void *location, int32_t thread, int32_t threads);
	void (*serialized_parallel)(void *location, int32_t thread);
	void (*end_serialized_parallel)(void *location, int32_t thread);
	OMR_STATIC_INIT((*for_static_init_4), int32_t, int32_t);
	OMR_STATIC_INIT((*for_static_init_4u), uint32_t, int32_t);
	OMR_STATIC_INIT((*for_static_init_8), int64_t, int64_t);
	OMR_STATIC_INIT((*for_static_init_8u), uint64_t, int64_t);
	omr_reduce *reduce, *reduce_nowait;
	void (*end_reduce)(void *location, int32_t thread, void *lock);
	void (*end_reduce_nowait)(void *location, int32_t thread, void *lock);

	int (*get_level)(void), (*get_active_level)(void);
	int (*get_ancestor_thread_num)(int level), (*get_team_size)(int level);
	int (*get_max_teams)(void), (*get_teams_thread_limit)(void), (*get_thread_limit)(void);
	int (*get_max_threads)(void), (*get_dynamic)(void), (*get_max_active_levels)(void);
	int (*get_default_device)(void);
	void (*set_num_threads)(int), (*set_dynamic)(int), (*set_max_active_levels)(int);
	void (*set_default_device)(int);
	void (*get_schedule)(int *kind, int *chunk), (*set_schedule)(int kind, int chunk);
	uintptr_t (*get_default_allocator)(void);
	void (*set_default_allocator)(uintptr_t);
} omr_libomp;

/* The control variables that belong to a task, as each target region's begins. */
struct omr_task_variables {
	int threads, dynamic, active_levels, device, schedule, chunk;
	uintptr_t allocator;
};

/* Returns how many cores this process may use. */
uint32_t omr_openmp_cores(void);

/* Loads libomp. Fails with advice if the server has none. */
bool omr_openmp_find(struct omr_error *err);
/* Configures and loads libomp. Call it before any kernel runs or any other thread starts. */
bool omr_openmp_start(const struct omr_settings *settings, uint64_t stack_size,
		      struct omr_error *err);

/* Returns the device's own values, and restores them on this thread, except for `threads`. */
const struct omr_task_variables *omr_openmp_begin_region(void);
/* Gives the calling thread a stack for signals, once, so that it can report its stack's overflow.
 */
void omr_openmp_prepare_thread(void);

#endif
