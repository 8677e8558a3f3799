/*
 * Writes the server's log to standard error, one line for each event, with control characters
 * escaped so that a client cannot forge a line.
 *
 * A thread does the writing, so no caller waits for a pipe or a disk. When that thread is too far
 * behind, lines are dropped, and the log later says how many.
 */
#ifndef OMR_SERVER_COMMON_LOG_H
#define OMR_SERVER_COMMON_LOG_H

#include <stdint.h>

#include "core/util/error.h"

bool omr_log_start(struct omr_error *err);
void omr_log(const char *format, ...) OMR_PRINTF(1, 2);
/* Waits, for a second or two at most, until every line is written. This also runs at exit. */
void omr_log_flush(void);
/* Returns how many lines have been dropped in all. */
uint64_t omr_log_dropped(void);

#endif
