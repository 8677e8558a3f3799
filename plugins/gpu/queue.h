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

struct omr_queue_step {
	const struct omr_gpu_function *function; /* NULL for a copy */
	bool counted; /* true for the program's launches, not the backend's */
};

/* To initialise a queue, set the first three members and zero the rest. */
struct omr_queue {
	struct omr_driver *driver;
	const struct omr_settings *settings;
	bool imprecise_faults; /* as in struct omr_gpu_properties */

	uint64_t submitted, finished; /* the last step submitted, and the last finished */
	struct omr_queue_step steps[OMR_QUEUE_DEPTH];
	uint64_t launches, nanoseconds;
	bool lost;
	struct omr_error fault;
};

/* Submits a copy, which becomes step `queue->submitted`. */
bool omr_queue_copy(struct omr_queue *queue, enum omr_copy_direction direction, uint64_t to,
		    uint64_t from, uint64_t size, struct omr_error *err);
/* Submits a kernel, which becomes step `queue->submitted`. */
bool omr_queue_dispatch(struct omr_queue *queue, const struct omr_dispatch *dispatch, bool counted,
			struct omr_error *err);

bool omr_queue_wait(struct omr_queue *queue, uint64_t step, struct omr_error *err);
/* Waits for every step, and for kernels' output. */
bool omr_queue_drain(struct omr_queue *queue, struct omr_error *err);
/* Counts the steps that have finished, without waiting. */
bool omr_queue_poll(struct omr_queue *queue, struct omr_error *err);

/* Marks the queue lost if `err` is a fault. Returns false. Pass it any driver call's error. */
bool omr_queue_fail(struct omr_queue *queue, struct omr_error *err);

#endif
