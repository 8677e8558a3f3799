/* One construct on one device: planned on the mirror, sent, and waited for only if need be. */
#ifndef OMR_CLIENT_RUNTIME_SESSION_CONSTRUCT_H
#define OMR_CLIENT_RUNTIME_SESSION_CONSTRUCT_H

#include "client/runtime/abi/map_args.h"
#include "client/runtime/session/request.h"

struct omr_construct_args {
	enum omr_construct_kind kind;
	omr_item_list items; /* loses its names */
	/* With OMR_CONSTRUCT_TARGET: the kernel, and all of the launch but which kernel that is. */
	const void *key;
	Omr__Launch *launch;
	OMR_ARRAY(uint64_t) results; /* set: the value of each RETURN_PARAM item */
};

bool omr_construct_run(struct omr_call *call, struct omr_client_device *device,
		       struct omr_construct_args *args);

#endif
