/* Passes lines for the user from the link, which has no terminal, to the library to print. */
#ifndef OMR_CORE_IPC_NOTICES_H
#define OMR_CORE_IPC_NOTICES_H

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

#include "core/os/stderr.h"
#include "core/util/array.h"

/* A queue of lines in shared memory. The three counters only grow. */
struct omr_notices {
	_Atomic uint32_t posted, claimed, printed;
	char lines[4][512];
};

/* Queues a line, or drops it if the queue is full because the program prints none. */
static inline void omr_notices_post(struct omr_notices *notices, const char *line)
{
	if (notices->posted - notices->printed >= OMR_LENGTH(notices->lines))
		return;
	snprintf(notices->lines[notices->posted % OMR_LENGTH(notices->lines)],
		 sizeof(notices->lines[0]), "%s", line);
	notices->posted++;
}

/* Prints the queued lines to standard error. Safe in any thread, and in a signal handler. */
static inline void omr_notices_print(struct omr_notices *notices)
{
	for (uint32_t next; (next = notices->printed) != notices->posted &&
			    atomic_compare_exchange_strong(&notices->claimed, &next, next + 1);
	     notices->printed++)
		omr_print_notice("%s", notices->lines[next % OMR_LENGTH(notices->lines)]);
}

#endif
