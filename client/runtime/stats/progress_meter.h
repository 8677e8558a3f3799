/*
 * Draws the progress line for transfers that have lasted two seconds. Only a waiting thread draws
 * it, and only on a terminal, and it is erased before the program carries on. All of this is safe
 * in a signal handler.
 */
#ifndef OMR_CLIENT_RUNTIME_STATS_PROGRESS_METER_H
#define OMR_CLIENT_RUNTIME_STATS_PROGRESS_METER_H

#include "core/ipc/shm.h"
#include "proto/constants.h"

/* The transfers in one direction. Transfers that overlap in time are shown as one. */
struct omr_progress_transfer {
	_Atomic uint64_t expected, moved; /* total bytes announced, and passed through the shm */
	_Atomic uint64_t began, expected_before; /* this transfer's start, and `expected` then */
};

struct omr_progress_meter {
	bool enabled;
	struct omr_progress_transfer up, down;
	atomic_bool busy, shown;
	uint64_t drawn_at; /* belongs to the thread that set `busy` */

	/* For each device: its channel, and where in its output the last large upload ends. */
	uint32_t device_count;
	const struct omr_channel *channels[OMR_MAX_DEVICES];
	_Atomic uint64_t upload_ends[OMR_MAX_DEVICES];
};

/* Enables the meter if stderr is a capable terminal. The caller fills in the channels. */
void omr_progress_init(struct omr_progress_meter *meter);

/* Returns the counter to which the upload's bytes must be added as they move, or NULL. */
_Atomic uint64_t *omr_progress_begin_upload(struct omr_progress_meter *meter, uint32_t device,
					    uint64_t size);
/* Records that the last byte of an upload is in the shm. */
void omr_progress_end_upload(struct omr_progress_meter *meter, uint32_t device);
/* Returns the counter to add arriving bytes to, or NULL if the meter is off or `size` is small. */
_Atomic uint64_t *omr_progress_begin_download(struct omr_progress_meter *meter, uint64_t size);

/* Draws, updates or erases the transfers' progress line on the terminal, if it is time to. */
void omr_progress_show(struct omr_progress_meter *meter);
void omr_progress_hide(struct omr_progress_meter *meter);

#endif
