/*
 * The thread that reads the authorised keys for the broker's loop, which must not wait for a disk.
 * Asked to *check*, it sees whether the file has changed, and if so reads it. A process has one.
 */
#ifndef OMR_SERVER_AUTH_KEY_READER_H
#define OMR_SERVER_AUTH_KEY_READER_H

#include "server/auth/authorized_keys.h"

struct omr_key_check {
	uint64_t number;
	bool has_read; /* the file, rather than found it unchanged */
	bool settled;  /* the file has stood for a while, so no writer is halfway through it */
};

/* Returns a descriptor that is readable when a check is done, or -1. */
int omr_key_reader_start(const char *path, struct omr_error *err);
/* Returns the number of a check that begins after this call. */
uint64_t omr_key_reader_request(void);
/* Returns the latest check that is done. Replaces `keys` if the file was read since the last call.
 */
struct omr_key_check omr_key_reader_result(struct omr_authorized_keys *keys);

#endif
