/*
 * The hash that identifies a block: 128 bits of XXH3. It does not resist forgery, and need not,
 * since a client's blocks are only ever matched with its own.
 */
#ifndef OMR_CORE_UTIL_HASH_H
#define OMR_CORE_UTIL_HASH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Holds a hash. These 16 bytes go on the wire and on disk unchanged. */
struct omr_hash {
	uint64_t low, high;
};

struct omr_hash omr_hash_of(const void *bytes, size_t size);

static inline bool omr_hash_equal(struct omr_hash a, struct omr_hash b)
{
	return a.low == b.low && a.high == b.high;
}

#endif
