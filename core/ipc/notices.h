/* Lines from a link for its user. The link has no terminal, so the library prints them. */
#ifndef OMR_CORE_IPC_NOTICES_H
#define OMR_CORE_IPC_NOTICES_H

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

#include "core/os/stderr.h"
#include "core/util/array.h"

/* In shared memory. A line that finds it full is dropped: the program is not listening. */
struct omr_notices {
	_Atomic uint32_t posted, claimed, printed;
	char lines[4][512];
};

static inline void omr_notices_post(struct omr_notices *notices, const char *line)
{
	if (notices->posted - notices->printed >= OMR_LENGTH(notices->lines))
		return;
	snprintf(notices->lines[notices->posted % OMR_LENGTH(notices->lines)],
		 sizeof(notices->lines[0]), "%s", line);
	notices->posted++;
}

/* For any thread, and safe in a signal handler. */
static inline void omr_notices_print(struct omr_notices *notices)
{
	for (uint32_t next; (next = notices->printed) != notices->posted &&
			    atomic_compare_exchange_strong(&notices->claimed, &next, next + 1);
	     notices->printed++)
		omr_print_stderr("omp-remote: ", notices->lines[next % OMR_LENGTH(notices->lines)]);
}

#endif
