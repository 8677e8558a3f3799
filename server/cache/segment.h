/*
 * Reads and writes a segment's two files: NAME.blocks holds blocks end to end, and NAME.index a
 * record for each. A file is opened for each use, so that deleting it frees its space at once.
 */
#ifndef OMR_SERVER_CACHE_SEGMENT_H
#define OMR_SERVER_CACHE_SEGMENT_H

#include "core/util/error.h"
#include "core/util/hash.h"

struct omr_segment_name {
	const char *dir, *key;
	uint64_t number;
};

struct omr_block_record {
	struct omr_hash hash;
	uint32_t offset, size;
};

struct omr_segment_info {
	struct omr_block_record *records; /* from malloc; unverified */
	size_t count;
	uint64_t size; /* of both files */
	uint64_t used; /* the time of the last use, in seconds since the epoch */
};

/* Returns the segment number in a .blocks or .index file's name, or 0 for any other name. */
uint64_t omr_segment_number(const char *file_name);
struct omr_segment_info omr_segment_read_info(const struct omr_segment_name *name);

bool omr_segment_read(const struct omr_segment_name *name, const struct omr_block_record *record,
		      void *bytes);
/* Appends a block and its record. `position` is the number of records already in the index. */
bool omr_segment_append(const struct omr_segment_name *name, size_t position,
			const struct omr_block_record *record, const void *bytes,
			struct omr_error *err);
/* Updates the index file's time, so that a later server knows when the segment was last used. */
void omr_segment_touch(const struct omr_segment_name *name);
void omr_segment_delete(const struct omr_segment_name *name);

#endif
