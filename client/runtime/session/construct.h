/* Runs one construct on one device: plans it on the mirror, sends it, and waits only if needed. */
#ifndef OMR_CLIENT_RUNTIME_SESSION_CONSTRUCT_H
#define OMR_CLIENT_RUNTIME_SESSION_CONSTRUCT_H

#include "client/runtime/abi/map_args.h"
#include "client/runtime/session/request.h"

struct omr_construct_args {
	enum omr_construct_kind kind;
	omr_item_list items;
	bool is_internal; /* the program has no such directive, so a tool hears of none */
	/* For OMR_CONSTRUCT_TARGET: the kernel's key, and a launch without image and symbol. */
	const void *key;
	Omr__Launch *launch;
	OMR_ARRAY(uint64_t) results; /* output: the value of each RETURN_PARAM item */
};

bool omr_construct_run(struct omr_call *call, struct omr_client_device *device,
		       struct omr_construct_args *args);

#endif
