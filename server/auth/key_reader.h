/*
 * Reads the authorised keys in a thread, because the broker's loop must not wait for a disk. Each
 * numbered check reads the file if it has changed. A process has one key reader.
 */
#ifndef OMR_SERVER_AUTH_KEY_READER_H
#define OMR_SERVER_AUTH_KEY_READER_H

#include "server/auth/authorized_keys.h"

struct omr_key_check {
	uint64_t number;
	bool has_read; /* the file was read, rather than found unchanged */
	bool settled;  /* the file has not changed lately, so it is not half written */
};

/* Starts the key file's reader thread. Returns a descriptor to poll for finished checks, or -1. */
int omr_key_reader_start(const char *path, struct omr_error *err);
/* Requests a fresh check of the key file. Returns the check's number, or 0 without a reader. */
uint64_t omr_key_reader_request(void);
/* Returns the last finished check of the key file, and replaces `keys` if it was newly read. */
struct omr_key_check omr_key_reader_result(struct omr_authorized_keys *keys);

#endif
