/*
 * zstd, for as long as it pays: while it is faster than the link, and the bytes shrink.
 *
 * One thread of a process may use this. Each result lasts until the next call.
 */
#ifndef OMR_CORE_NET_COMPRESS_H
#define OMR_CORE_NET_COMPRESS_H

#include <stddef.h>
#include <stdint.h>

#include "core/util/error.h"

/* What one sender has learnt. All zero is nothing yet. */
struct omr_compressor {
	uint64_t speed;		   /* of compression, in bytes a second */
	unsigned to_skip, skipped; /* chunks to leave alone, after some that would not shrink */
};

/* Returns whether it replaced the bytes with smaller ones. */
bool omr_compress(struct omr_compressor *compressor, uint64_t network_rate, uint8_t **bytes,
		  size_t *size);
bool omr_decompress(uint8_t **bytes, size_t *size, struct omr_error *err);

#endif
