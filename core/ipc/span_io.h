/*
 * The bytes of a list of spans, as frames. A long run is cut into blocks from its
 * start, so that the same array always gives the same blocks. The rest is gathered.
 */
#ifndef OMR_CORE_IPC_SPAN_IO_H
#define OMR_CORE_IPC_SPAN_IO_H

#include "core/ipc/framer.h"
#include "core/util/hash.h"
#include "core/util/span.h"

/* Where data comes from and goes to. */
struct omr_span_memory {
	/* `following` is how many more bytes of the same run will be read. */
	bool (*read)(void *context, void *to, uint64_t from, size_t size, uint64_t following,
		     struct omr_error *err);
	bool (*write)(void *context, uint64_t to, const void *from, size_t size,
		      struct omr_error *err);
	void *context;
	_Atomic uint64_t *moved; /* or NULL: counts the bytes as they are sent or received */
};

/* Addresses in this process. */
extern const struct omr_span_memory omr_span_io_own_memory;

typedef OMR_ARRAY(struct omr_hash) omr_hash_list;

/* Hashes the first blocks of spans in this process. */
bool omr_span_io_hash_blocks(const omr_span_list *spans, size_t most, omr_hash_list *hashes,
			     struct omr_error *err);

/* `held` is the hashes of what the receiver has in the place of the first blocks. */
bool omr_span_io_send(struct omr_framer *framer, const omr_span_list *spans,
		      const struct omr_span_memory *memory, const uint8_t *hashes,
		      size_t hashes_size, struct omr_error *err);
/*
 * Takes exactly the spans' bytes, and writes nowhere else whatever arrives. Only a receiver that
 * `told_held` accepts being told that it has some already.
 */
bool omr_span_io_receive(struct omr_framer *framer, const omr_span_list *spans,
			 const struct omr_span_memory *memory, bool sent_hashes,
			 struct omr_error *err);

/* Returns whether it is a data frame of any kind, and how many bytes it stands for. */
bool omr_span_io_frame_size(const struct omr_frame *frame, uint64_t *size);

#endif
