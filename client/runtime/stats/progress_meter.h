/*
 * The progress line, for transfers that have lasted two seconds. Only a thread that is
 * waiting draws it, and only on a terminal, and it is gone before the program carries on.
 * All of this is safe in a signal handler.
 */
#ifndef OMR_CLIENT_RUNTIME_STATS_PROGRESS_METER_H
#define OMR_CLIENT_RUNTIME_STATS_PROGRESS_METER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct omr_device;
struct omr_session;

/* Transfers in one direction that overlap are shown as one. */
struct omr_flow {
	_Atomic uint64_t due, moved; /* bytes since the session began; moved through the pipe */
	_Atomic uint64_t began, due_before; /* the transfer in progress */
};

struct omr_gauge {
	bool enabled;
	struct omr_flow up, down;
	atomic_bool busy, shown;
	uint64_t drawn_at; /* belongs to whoever set `busy` */
};

void omr_gauge_init(struct omr_gauge *gauge);

/* Each gives the counter that the bytes must be added to as they move, or NULL for none. */
_Atomic uint64_t *omr_gauge_begin_upload(struct omr_device *device, uint64_t size);
_Atomic uint64_t *omr_gauge_begin_download(struct omr_device *device, uint64_t size);
/* When the last byte is in the pipe. */
void omr_gauge_end_upload(struct omr_device *device);

void omr_gauge_show(struct omr_session *session);
void omr_gauge_hide(struct omr_session *session);

#endif
