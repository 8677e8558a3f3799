/*
 * Compresses chunks with zstd while that pays: while zstd is faster than the network, and the bytes
 * shrink. Only one thread of a process may use this. Each result lasts until the next call.
 */
#ifndef OMR_CORE_NET_COMPRESS_H
#define OMR_CORE_NET_COMPRESS_H

#include <stddef.h>
#include <stdint.h>

#include "core/util/error.h"

/* What one sender has measured of compression, to decide whether it pays. Starts zeroed. */
struct omr_compressor {
	uint64_t speed;		   /* of compression, in bytes a second */
	unsigned to_skip, skipped; /* chunks to skip since one did not shrink; skipped so far */
};

/* Compresses a chunk if that pays. Returns true if `*bytes` and `*size` now describe the copy. */
bool omr_compress(struct omr_compressor *compressor, uint64_t network_rate, uint8_t **bytes,
		  size_t *size);
/* Points `*bytes` and `*size` at a decompressed copy, of at most OMR_MAX_CHUNK bytes. */
bool omr_decompress(uint8_t **bytes, size_t *size, struct omr_error *err);

#endif
