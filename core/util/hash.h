/*
 * A block's name: 128 bits of XXH3. It is no defence against a forger, and needs to be none,
 * since a client's blocks are only ever matched with its own.
 */
#ifndef OMR_CORE_UTIL_HASH_H
#define OMR_CORE_UTIL_HASH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* On the wire and on disk, these 16 bytes as they are. */
struct omr_hash {
	uint64_t low, high;
};

struct omr_hash omr_hash_of(const void *bytes, size_t size);

static inline bool omr_hash_equal(struct omr_hash a, struct omr_hash b)
{
	return a.low == b.low && a.high == b.high;
}

#endif
