/* The server's log: one line for each event, on standard error. What peers say stays text. */
#ifndef OMR_SERVER_BROKER_LOG_H
#define OMR_SERVER_BROKER_LOG_H

#include "core/error.h"

void omr_log(const char *format, ...) OMR_PRINTF(1, 2);

#endif
