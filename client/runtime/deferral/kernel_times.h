/*
 * Predicts how long a launch will take, from earlier launches of the same shape: the same kernel,
 * trip count, teams and threads. Unlike the backlog's bound, a prediction is made only if it is
 * likely to be close. So a scalar argument must not have changed, unless an earlier change of it
 * left the time as it was. The caller provides any locking.
 */
#ifndef OMR_CLIENT_RUNTIME_DEFERRAL_KERNEL_TIMES_H
#define OMR_CLIENT_RUNTIME_DEFERRAL_KERNEL_TIMES_H

#include "core/util/array.h"
#include "proto/device.pb-c.h"

/* One device's launches. A zeroed one has seen none. */
struct omr_kernel_times {
	struct omr_launch_shape *shapes;
	OMR_ARRAY(struct omr_timed_launch) launches; /* the unfinished ones begin at `first` */
	size_t first;
	uint64_t measured;  /* the nanoseconds of the finished launches */
	uint64_t predicted; /* the sum of the predictions for the others */

	/* A ring of timings. If it is full, a timing only adds to `posted_time`. */
	struct omr_posted_timing {
		uint64_t first, last;	/* requests */
		uint64_t before, after; /* the device's total kernel time */
	} posted[512];
	_Atomic size_t posted_count, collected_count;
	uint64_t posted_time;
};

/* Adds a launch and predicts its nanoseconds, or gives 0 if that cannot be done. */
bool omr_kernel_times_add(struct omr_kernel_times *times, const Omr__Request *request,
			  uint64_t *prediction, struct omr_error *err);
/* Records a device's progress: the last request that has finished, and the total kernel time. */
void omr_kernel_times_update(struct omr_kernel_times *times, uint64_t finished,
			     uint64_t kernel_time);

/*
 * These replace omr_kernel_times_update() for a device that times each kernel. One thread at a time
 * may post a timing, with no lock and even in a signal handler. Collecting needs the lock.
 */
void omr_kernel_times_post(struct omr_kernel_times *times, const Omr__Timing *timing);
void omr_kernel_times_collect(struct omr_kernel_times *times);

#endif
