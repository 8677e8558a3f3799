/*
 * Waits for a relay's descriptors, spinning first if traffic is dense. Only one thread of a process
 * may call these functions.
 *
 * Waking an idle core takes about as long as a round trip on a local network. So while small
 * requests or replies follow each other that closely, the thread spins between them. It does not
 * spin for bulk data or progress reports, because kernels on the CPU need the core.
 */
#ifndef OMR_CORE_NET_BUSY_POLL_H
#define OMR_CORE_NET_BUSY_POLL_H

#include <poll.h>
#include <stddef.h>
#include <stdint.h>

#include "core/ipc/shm.h"
#include "core/util/array.h"

typedef OMR_ARRAY(struct omr_shm *) omr_shm_list;

/* Records that a small request or reply was relayed. Two in quick succession start the spinning. */
void omr_busy_poll_record_activity(void);
/*
 * Waits as ppoll() does. A timeout or a signal is not a failure. `shms` are those that the relay
 * has just serviced: while it spins, they can wake it without using their sockets.
 */
bool omr_busy_poll(struct pollfd *polled, size_t count, const omr_shm_list *shms,
		   uint64_t nanoseconds, struct omr_error *err);

#endif
