/* Lists a plan's steps as OpenMP's tool interface knows them, in stock libomptarget's order. */
#ifndef OMR_CORE_MAPPING_OPERATIONS_H
#define OMR_CORE_MAPPING_OPERATIONS_H

#include "core/mapping/plan.h"

/* The values are those of ompt_target_data_op_t. */
enum omr_operation_kind {
	OMR_OPERATION_ALLOCATE = 1,
	OMR_OPERATION_UPLOAD,
	OMR_OPERATION_DOWNLOAD,
	OMR_OPERATION_RELEASE,
	OMR_OPERATION_ASSOCIATE,
	OMR_OPERATION_DISASSOCIATE,
};

struct omr_operation {
	enum omr_operation_kind kind;
	uint64_t host, size;
	uint64_t device; /* means nothing in a mirror */
};

typedef OMR_ARRAY(struct omr_operation) omr_operation_list;

/* Appends the operations of a plan that has not been committed. Those before a launch come first.
 */
bool omr_operations_list(const struct omr_plan *plan, enum omr_construct_kind kind,
			 omr_operation_list *list, struct omr_error *err);

#endif
