/*
 * Sends and receives the bytes of a list of spans, as frames. A long contiguous run is cut into
 * blocks from its start, so that the same array always gives the same blocks. Short runs are
 * gathered into data frames.
 *
 * Only this module hashes a block on its way, and only once. The hash then travels in the block's
 * frame, for the relays and the cache. A block goes as plain data while hashing does not pay.
 */
#ifndef OMR_CORE_IPC_SPAN_IO_H
#define OMR_CORE_IPC_SPAN_IO_H

#include "core/ipc/framer.h"
#include "core/util/span.h"

/* The hashes of some blocks of this process's memory. The caller frees both arrays. */
struct omr_block_hashes {
	OMR_ARRAY(struct omr_hash) in_order; /* as Request.host_hashes has them */
	OMR_ARRAY(struct omr_hashed_block) by_address;
};

/* Accesses the memory that the addresses of spans refer to, which may be a device's. */
struct omr_span_memory {
	/* `following` is how many more bytes of the same run will be read. */
	bool (*read)(void *context, void *to, uint64_t from, size_t size, uint64_t following,
		     struct omr_error *err);
	bool (*write)(void *context, uint64_t to, const void *from, size_t size,
		      struct omr_error *err);
	void *context;
	/* Optional. Returns the bytes where they are, or NULL if they must be read. */
	const void *(*view)(uint64_t from, size_t size, uint64_t following);
	_Atomic uint64_t *moved; /* or NULL: counts the bytes as they are sent or received */
	const struct omr_block_hashes *hashed; /* or NULL: blocks that need not be hashed again */
};

/* Accesses the memory of the calling process. */
extern const struct omr_span_memory omr_span_io_own_memory;

/* Hashes the first `most` blocks of spans in this process, into a zeroed `hashes`. */
bool omr_span_io_hash_blocks(const omr_span_list *spans, size_t most,
			     struct omr_block_hashes *hashes, struct omr_error *err);

/*
 * Sends the bytes of the spans. `hashes` describes what the receiver holds where the first blocks
 * will go. A block that matches its hash is not sent.
 */
bool omr_span_io_send(struct omr_framer *framer, const omr_span_list *spans,
		      const struct omr_span_memory *memory, const uint8_t *hashes,
		      size_t hashes_size, struct omr_error *err);
/*
 * Receives exactly the bytes of the spans, and writes nowhere else whatever arrives. Accepts
 * OMR_FRAME_SAME only if `sent_hashes` says that the sender was given hashes to compare.
 */
bool omr_span_io_receive(struct omr_framer *framer, const omr_span_list *spans,
			 const struct omr_span_memory *memory, bool sent_hashes,
			 struct omr_error *err);

/* Returns true if the frame carries data of any kind, and sets how many bytes it stands for. */
bool omr_span_io_frame_size(const struct omr_frame *frame, uint64_t *size);

/* Forwards another server's frame of `size` data bytes, without trusting any hash in the frame. */
bool omr_span_io_forward(struct omr_framer *framer, const struct omr_frame *frame, uint64_t size,
			 struct omr_error *err);

#endif
