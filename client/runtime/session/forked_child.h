/*
 * What a forked child may do with data that its parent had on a device. The child has a session
 * of its own and cannot reach that data, so it must not pass off its host copy as the device's.
 */
#ifndef OMR_CLIENT_RUNTIME_SESSION_FORKED_CHILD_H
#define OMR_CLIENT_RUNTIME_SESSION_FORKED_CHILD_H

#include "client/runtime/session/session.h"
#include "core/mapping/construct.h"

/*
 * Under the lock. Fails if the construct uses such data. Releasing it is allowed, as exit handlers
 * do, and the child may then map that memory anew.
 */
bool omr_forked_child_check(const struct omr_client_device *device,
			    const struct omr_construct *construct, struct omr_error *err);

#endif
