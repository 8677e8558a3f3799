/* Hashes files, and sends their contents as DATA messages and a FILE_END. */
#ifndef OMR_CLIENT_ON_NODE_FILE_TRANSFER_H
#define OMR_CLIENT_ON_NODE_FILE_TRANSFER_H

#include "client/on_node/messages.h"
#include "core/util/hash.h"

/* Hashes a file from its start. On failure, errno says why. */
bool omr_transfer_hash(int file, struct omr_hash *hash);
/* Sends a file's contents, or that it cannot be read. Returns false if the other end has gone. */
bool omr_transfer_send(struct omr_messenger *messenger, int file);
/*
 * Receives all of the contents, even if `file` is -1 or cannot be written. Sets `error` to the
 * errno of either end, unless it is set already. Fails only if the conversation cannot go on.
 */
bool omr_transfer_receive(struct omr_messenger *messenger, int file, int *error,
			  struct omr_error *err);

#endif
