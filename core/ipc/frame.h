/* The format of frames, which make up the bytes of a channel in each direction. */
#ifndef OMR_CORE_IPC_FRAME_H
#define OMR_CORE_IPC_FRAME_H

#include <string.h>

#include "core/util/hash.h"
#include "proto/constants.h"

enum omr_frame_kind {
	OMR_FRAME_BROKEN,      /* never sent: what omr_frame_at() makes of an invalid header */
	OMR_FRAME_RECORD,      /* a Request or a Reply, or the last part of one */
	OMR_FRAME_RECORD_PART, /* a part of a record other than its last */
	OMR_FRAME_DATA,
	OMR_FRAME_EVENT, /* an Event, which a worker may send between any two frames */
	OMR_FRAME_BLOCK, /* the hash of a block that is worth caching, and then the block */
	OMR_FRAME_ZEROS, /* a 64-bit count of data bytes that are zero */
	OMR_FRAME_SAME,	 /* a 64-bit count of data bytes that the receiver holds already */
};

/* A header is one little-endian word: the kind above 24 bits of size. */
enum {
	OMR_FRAME_HEADER = 4,
	OMR_FRAME_KIND_SHIFT = 24,
	OMR_BLOCK_HEADER = OMR_FRAME_HEADER + sizeof(struct omr_hash), /* bytes before a block */
};

struct omr_frame {
	enum omr_frame_kind kind;
	const uint8_t *bytes; /* the bytes after the header */
	size_t size;
};

/*
 * Decodes the header of a frame. ThreadSanitizer is off here because omr_framer_peek() may read a
 * header that it then finds to be stale.
 */
__attribute__((no_sanitize("thread"))) static inline struct omr_frame
omr_frame_at(const uint8_t *header)
{
	size_t size = header[0] | (size_t)header[1] << 8 | (size_t)header[2] << 16;

	if (size > OMR_MAX_FRAME)
		return (struct omr_frame){OMR_FRAME_BROKEN, header + OMR_FRAME_HEADER, 0};
	return (struct omr_frame){header[3], header + OMR_FRAME_HEADER, size};
}

/* Returns the hash in a block frame. It is the sender's claim, and may not match the block. */
static inline struct omr_hash omr_frame_hash_at(const uint8_t *header)
{
	struct omr_hash hash;

	memcpy(&hash, header + OMR_FRAME_HEADER, sizeof(hash));
	return hash;
}

#endif
