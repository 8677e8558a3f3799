/* How a relay waits for its descriptors. */
#ifndef OMR_CORE_STREAM_VIGIL_H
#define OMR_CORE_STREAM_VIGIL_H

#include <poll.h>
#include <stddef.h>
#include <stdint.h>

#include "core/error.h"

/*
 * As ppoll(). Waking an idle core takes about as long as a near peer does to answer, so while
 * waits are that short, the thread stays awake for them, giving way to any other that can run.
 * One thread of a process may call it.
 */
bool omr_vigil(struct pollfd *polled, size_t count, uint64_t nanoseconds, struct omr_error *err);

#endif
