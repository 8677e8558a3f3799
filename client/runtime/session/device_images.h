/* Getting a device ready: opening it, and loading and unloading the images that fit it. */
#ifndef OMR_CLIENT_RUNTIME_SESSION_DEVICE_IMAGES_H
#define OMR_CLIENT_RUNTIME_SESSION_DEVICE_IMAGES_H

#include "client/runtime/session/registry.h"
#include "client/runtime/session/request.h"

/*
 * Takes the lock, once the device is open and has every registered image that fits it, or has
 * them in its queue. On failure the lock is not held.
 */
bool omr_device_images_lock(struct omr_call *call, struct omr_client_device *device);
/* Queues an exchange that leaves the mirror alone. */
bool omr_device_images_queue(struct omr_request *request);

/* Under the lock: fills in which kernel it is, and makes the exchange wait if it may print. */
bool omr_device_images_find_kernel(struct omr_request *request, const void *key,
				   Omr__Launch *launch);

/* Unregisters a binary and unloads it from every device, running its destructors there. */
bool omr_device_images_unload(struct omr_call *call, const struct omr_abi_binary *descriptor);

#endif
