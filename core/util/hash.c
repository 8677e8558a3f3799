#include "core/util/hash.h"

/* Compile xxHash in, so that the library loads no other shared library into the program. */
#define XXH_INLINE_ALL
#include <xxhash.h>

struct omr_hash omr_hash_of(const void *bytes, size_t size)
{
	XXH128_hash_t hash = XXH3_128bits(bytes, size);

	return (struct omr_hash){hash.low64, hash.high64};
}
