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

struct omr_client_device;
struct omr_client_session;

/* Transfers in one direction that overlap are shown as one. */
struct omr_progress_transfer {
	_Atomic uint64_t expected,
		moved; /* bytes since the session began; moved through the pipe */
	_Atomic uint64_t began, expected_before; /* the transfer in progress */
};

struct omr_progress_meter {
	bool enabled;
	struct omr_progress_transfer up, down;
	atomic_bool busy, shown;
	uint64_t drawn_at; /* belongs to whoever set `busy` */
};

void omr_progress_init(struct omr_progress_meter *meter);

/* Each gives the counter that the bytes must be added to as they move, or NULL for none. */
_Atomic uint64_t *omr_progress_begin_upload(struct omr_client_device *device, uint64_t size);
_Atomic uint64_t *omr_progress_begin_download(struct omr_client_device *device, uint64_t size);
/* When the last byte is in the pipe. */
void omr_progress_end_upload(struct omr_client_device *device);

void omr_progress_show(struct omr_client_session *session);
void omr_progress_hide(struct omr_client_session *session);

#endif
