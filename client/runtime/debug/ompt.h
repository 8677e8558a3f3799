/*
 * Makes the device callbacks of OMPT, OpenMP's tool interface. libomp keeps the tool's callbacks,
 * and hands them over through ompt_libomp_connect(). Without a tool, all of this does nothing.
 *
 * Call it with none of the library's locks.
 */
#ifndef OMR_CLIENT_RUNTIME_DEBUG_OMPT_H
#define OMR_CLIENT_RUNTIME_DEBUG_OMPT_H

#include "core/mapping/operations.h"
#include "proto/device.pb-c.h"

/* A construct as a tool sees it. A routine has only `device` and `caller`. */
struct omr_ompt_region {
	int device;
	const void *caller;

	omr_operation_list operations;
	size_t reported; /* how many of those the tool has heard of */
	int kind;	 /* an ompt_target_t */
	void *task, *target_task;
	uint64_t data, operation_id;
};

/* Connects to libomp and announces the devices, once. `connect` may be NULL. */
void omr_ompt_start(void (*connect)(void *), const char *const *device_types, uint32_t count);
/* Tells the tool that the devices are finished with. It hears of nothing later. */
void omr_ompt_finish(void);
/* Returns true if a tool wants to hear of constructs. */
bool omr_ompt_is_active(void);
/* Also returns true before omr_ompt_start(). */
bool omr_ompt_may_be_active(void);

void omr_ompt_report_image(uint32_t device, const struct omr_span *code);

void omr_ompt_begin_region(struct omr_ompt_region *region, enum omr_construct_kind kind);
/* Reports the allocations and uploads, and the start of the launch, which may be NULL. */
void omr_ompt_enter(struct omr_ompt_region *region, const Omr__Launch *launch);
/* Reports the end of the launch, the remaining operations, and the end of the region. */
void omr_ompt_end_region(struct omr_ompt_region *region, const Omr__Launch *launch);

void omr_ompt_begin_operation(struct omr_ompt_region *region,
			      const struct omr_operation *operation);
void omr_ompt_end_operation(struct omr_ompt_region *region, const struct omr_operation *operation);
/* Reports an operation's beginning and its end. */
void omr_ompt_report_operation(struct omr_ompt_region *region,
			       const struct omr_operation *operation);
/* Reports a copy from device memory to device memory. */
void omr_ompt_report_copy(uint32_t from_device, uint64_t from, uint32_t to_device, uint64_t to,
			  uint64_t size, const void *caller);

#endif
