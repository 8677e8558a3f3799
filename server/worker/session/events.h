/*
 * Events: what a worker sends the client unasked, such as kernels' output, notices and failures.
 *
 * A process has only one stdout and one stderr, so this state is global. Any thread may print.
 */
#ifndef OMR_SERVER_WORKER_SESSION_EVENTS_H
#define OMR_SERVER_WORKER_SESSION_EVENTS_H

#include <stdio.h>

#include "core/ipc/framer.h"
#include "proto/device.pb-c.h"

/*
 * Makes stdout and stderr send an event for each write. Descriptors 1 and 2 are files in memory,
 * from the broker: bytes written straight to them are sent with the next output or flush. If either
 * file grows beyond `limit`, and that is not 0, the process kills itself.
 */
bool omr_events_start(struct omr_framer *framer, uint64_t limit, struct omr_error *err);
/* Returns a stream on descriptor 1 or 2 for stdout or stderr, and any other stream as it is. */
FILE *omr_events_wide_stream(FILE *stream);
/* Discards all later events. */
void omr_events_stop(void);
/* Sends what has been written to descriptors 1 and 2. Call it while no kernel runs. */
void omr_events_flush(void);

/* Each sends one event. `kind` is notice or info. A failure is sent after any waiting output. */
void omr_events_send_text(Omr__Event__BodyCase kind, const char *text);
void omr_events_send_timing(Omr__Timing *timing);
void omr_events_send_crash(Omr__Crash *crash);
void omr_events_send_debuggee(void);
void omr_events_send_failure(uint64_t request, const struct omr_error *failure);

/* Returns true if the last 4 KiB of output contain the text. */
bool omr_events_printed(const char *text);

#endif
