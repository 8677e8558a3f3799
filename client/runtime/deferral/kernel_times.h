/*
 * Predicts how long a launch will take, from earlier launches of the same shape: the same kernel,
 * trip count, teams and threads. Unlike the backlog's bound, a prediction is made only if it is
 * likely to be close. The caller provides any locking.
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
};

/* Adds a launch, and predicts its nanoseconds. The prediction is 0 if its shape is new or erratic.
 */
bool omr_kernel_times_add(struct omr_kernel_times *times, uint64_t request,
			  const Omr__Launch *launch, uint64_t *prediction, struct omr_error *err);
/* Records a device's report: the last request that has finished, and the total kernel time. */
void omr_kernel_times_update(struct omr_kernel_times *times, uint64_t finished,
			     uint64_t kernel_time);

#endif
