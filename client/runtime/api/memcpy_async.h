/* Runs the asynchronous routines as libomp tasks, of the kind that clang makes for nowait. */
#ifndef OMR_CLIENT_RUNTIME_API_MEMCPY_ASYNC_H
#define OMR_CLIENT_RUNTIME_API_MEMCPY_ASYNC_H

#include "client/runtime/session/copy.h"

/*
 * Calls omr_copy_run() in a task, once the dependences (each an omp_depend_t) are met. Takes over
 * the spans. `caller` is the program's code, whose libomp runs the task.
 */
void omr_memcpy_async_start(struct omr_copy_args *args, int dependence_count,
			    void *const *dependences, const void *caller);

#endif
