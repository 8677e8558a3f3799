/*
 * A device's one queue: it numbers the steps (see driver.h), bounds how many are unfinished, and
 * counts the launches that are done.
 *
 * A fault is final: the queue is then "lost", and every call fails with the same error, which says
 * all that is known about the cause.
 */
#ifndef OMR_PLUGINS_GPU_QUEUE_H
#define OMR_PLUGINS_GPU_QUEUE_H

#include "plugins/gpu/driver.h"

/* Forgets every step and any fault. Call it when the device is closed. */
void omr_queue_reset(void);
/* Returns the number of the last step that was submitted. */
uint64_t omr_queue_submitted(void);
bool omr_queue_is_lost(void);

bool omr_queue_copy(enum omr_copy_direction direction, uint64_t to, uint64_t from, uint64_t size,
		    struct omr_error *err);
/* Submits a kernel. `counted` is true for the program's launches, but not for the backend's. */
bool omr_queue_dispatch(const struct omr_dispatch *dispatch, bool counted, struct omr_error *err);

bool omr_queue_wait(uint64_t step, struct omr_error *err);
/* Waits for all queued copies and kernels, and writes out kernels' output. `err` may be NULL. */
bool omr_queue_drain(struct omr_error *err);
/* Implements `progress` of plugins/backend.h. */
bool omr_queue_progress(bool wait, struct omr_progress *progress, struct omr_error *err);

/* Marks the queue lost if `err` is a fault. Returns false. Pass it any driver call's error. */
bool omr_queue_fail(struct omr_error *err);

#endif
