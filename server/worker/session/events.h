/*
 * What a worker tells the client unasked: kernels' output, notices and failures.
 *
 * There is one of each standard stream to a process, so this state is global.
 * Any thread may print.
 */
#ifndef OMR_SERVER_WORKER_SESSION_EVENTS_H
#define OMR_SERVER_WORKER_SESSION_EVENTS_H

#include "core/ipc/framer.h"
#include "proto/device.pb-c.h"

/*
 * Turns stdout and stderr into notes, as they are written. Descriptors 1 and 2 are files in
 * memory, from the broker: what is written straight to them goes with the next note. If one comes
 * to hold more than `limit`, and that is not 0, the process dies.
 */
bool omr_events_start(struct omr_framer *framer, uint64_t limit, struct omr_error *err);
void omr_events_stop(void);
/* Sends what the descriptors hold. Call it while no kernel runs. */
void omr_events_flush(void);

void omr_events_send_notice(const char *text);
void omr_events_send_info(const char *text);
void omr_events_send_timing(Omr__Timing *timing);
void omr_events_send_failure(uint64_t request, const struct omr_error *failure);

/* Whether the latest output contains the text. */
bool omr_events_printed(const char *text);

#endif
