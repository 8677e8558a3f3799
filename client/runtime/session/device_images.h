/* Makes a device ready for requests: opens it, and loads and unloads the images that fit it. */
#ifndef OMR_CLIENT_RUNTIME_SESSION_DEVICE_IMAGES_H
#define OMR_CLIENT_RUNTIME_SESSION_DEVICE_IMAGES_H

#include "client/runtime/debug/ompt.h"
#include "client/runtime/session/registry.h"
#include "client/runtime/session/request.h"

/*
 * Takes the session lock, once the device is open and has every registered image that fits it, or
 * has them in its queue. On failure the lock is not held.
 */
bool omr_device_images_lock(struct omr_call *call, struct omr_client_device *device);
/* Makes the device ready if an OMPT tool must hear of that first, and initialises `region`. */
bool omr_device_images_prepare_tool(struct omr_call *call, struct omr_client_device *device,
				    struct omr_ompt_region *region);
/* Makes the device ready, and queues a request that leaves the mirror unchanged. */
bool omr_device_images_queue(struct omr_request *request);
/* Readies the device and sends `body`. Awaits the reply unless `reason` is OMR_REASON_NONE. */
bool omr_device_images_run(struct omr_call *call, struct omr_client_device *device,
			   Omr__Request__BodyCase kind, void *body, enum omr_wait_reason reason);

/* Sets the launch's kernel, and makes the request wait if it may print. Needs the session lock. */
bool omr_device_images_find_kernel(struct omr_request *request, const void *key,
				   Omr__Launch *launch);

/* Unregisters a binary and unloads it from every device, running its destructors there. */
bool omr_device_images_unload(struct omr_call *call, const struct omr_abi_binary *descriptor);

#endif
