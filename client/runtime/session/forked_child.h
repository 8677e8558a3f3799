/*
 * Checks a forked child's use of data that its parent had on a device. The child has its own
 * session and cannot reach that data, so it must not mistake its host copy for the device's.
 */
#ifndef OMR_CLIENT_RUNTIME_SESSION_FORKED_CHILD_H
#define OMR_CLIENT_RUNTIME_SESSION_FORKED_CHILD_H

#include "client/runtime/session/session.h"
#include "core/mapping/construct.h"

/*
 * Fails if a forked child's construct uses data that its parent had on the device. The child may
 * release that data, as exit handlers do, and then map it anew. Needs the session lock.
 */
bool omr_forked_child_check(const struct omr_client_device *device,
			    const struct omr_construct *construct, struct omr_error *err);

#endif
