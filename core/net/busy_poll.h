/*
 * How a relay waits for its descriptors. One thread of a process may call these.
 *
 * Waking an idle core takes about as long as a near peer does to answer. So while small requests
 * or answers follow each other that closely, the thread stays awake between them. It does not for
 * bulk data or for news of progress: a core that it keeps busy is one that kernels lack.
 */
#ifndef OMR_CORE_NET_BUSY_POLL_H
#define OMR_CORE_NET_BUSY_POLL_H

#include <poll.h>
#include <stddef.h>
#include <stdint.h>

#include "core/util/error.h"

/* A question or an answer has just been passed on. */
void omr_busy_poll_record_activity(void);
/* As ppoll(). */
bool omr_busy_poll(struct pollfd *polled, size_t count, uint64_t nanoseconds,
		   struct omr_error *err);

#endif
