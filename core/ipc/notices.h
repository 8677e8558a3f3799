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

static inline void omr_notices_post(struct omr_notices *board, const char *line)
{
	if (board->posted - board->printed >= OMR_LENGTH(board->lines))
		return;
	snprintf(board->lines[board->posted % OMR_LENGTH(board->lines)], sizeof(board->lines[0]),
		 "%s", line);
	board->posted++;
}

/* For any thread, and safe in a signal handler. */
static inline void omr_notices_print(struct omr_notices *board)
{
	for (uint32_t next; (next = board->printed) != board->posted &&
			    atomic_compare_exchange_strong(&board->claimed, &next, next + 1);
	     board->printed++)
		omr_print_stderr("omp-remote: ", board->lines[next % OMR_LENGTH(board->lines)]);
}

#endif
