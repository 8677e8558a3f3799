#include "plugins/gpu/staging.h"

#include <string.h>

/* Copy engines are slow on unaligned memory. */
enum {
	PIECE_ALIGNMENT = 256
};

bool omr_staging_open(struct omr_staging *staging, struct omr_queue *queue, struct omr_error *err)
{
	size_t size = (size_t)(OMR_UPLOAD_BUFFERS + OMR_DOWNLOAD_BUFFERS) * OMR_STAGING_BUFFER_SIZE;
	void *memory;
	char *next;

	if (!omr_driver_allocate_pinned(queue->driver, size, &memory, err))
		return false;
	*staging = (struct omr_staging){.queue = queue, .memory = memory};
	next = memory;
	for (size_t i = 0; i < OMR_UPLOAD_BUFFERS; i++, next += OMR_STAGING_BUFFER_SIZE)
		staging->uploads[i].bytes = next;
	for (size_t i = 0; i < OMR_DOWNLOAD_BUFFERS; i++, next += OMR_STAGING_BUFFER_SIZE)
		staging->downloads[i].bytes = next;
	return true;
}

void omr_staging_close(struct omr_staging *staging)
{
	omr_driver_free_pinned(staging->queue->driver, staging->memory);
}

/* Queues one write. Small writes share a buffer, so that many can be queued without waiting. */
static bool write_piece(struct omr_staging *staging, uint64_t to, const void *from, size_t size,
			struct omr_error *err)
{
	struct omr_staging_buffer *buffer = &staging->uploads[staging->upload];
	char *staged;

	if (size > OMR_STAGING_BUFFER_SIZE - buffer->used) {
		staging->upload = (staging->upload + 1) % OMR_UPLOAD_BUFFERS;
		buffer = &staging->uploads[staging->upload];
		if (!omr_queue_wait(staging->queue, buffer->step, err))
			return false;
		buffer->used = 0;
	}
	staged = memcpy(buffer->bytes + buffer->used, from, size);
	if (!omr_queue_copy(staging->queue, OMR_COPY_TO_DEVICE, to, (uintptr_t)staged, size, err))
		return false;
	buffer->used += omr_align_up(size, PIECE_ALIGNMENT);
	buffer->step = staging->queue->submitted;
	return true;
}

bool omr_staging_write(struct omr_staging *staging, uint64_t to, const void *from, size_t size,
		       struct omr_error *err)
{
	for (size_t done = 0; done < size; done += OMR_STAGING_BUFFER_SIZE)
		if (!write_piece(staging, to + done, (const char *)from + done,
				 omr_min(size - done, OMR_STAGING_BUFFER_SIZE), err))
			return false;
	return true;
}

bool omr_staging_clear(struct omr_staging *staging, uint64_t to, uint64_t size,
		       struct omr_error *err)
{
	static const char zeros[64 << 10];
	uint64_t done = omr_min(size, sizeof(zeros));

	if (!write_piece(staging, to, zeros, done, err))
		return false;
	/* Each copy on the device doubles the cleared part, without crossing the bus. */
	for (; done < size; done *= 2)
		if (!omr_queue_copy(staging->queue, OMR_COPY_WITHIN_DEVICE, to + done, to,
				    omr_min(done, size - done), err))
			return false;
	return true;
}

void omr_staging_invalidate(struct omr_staging *staging)
{
	for (size_t i = 0; i < OMR_DOWNLOAD_BUFFERS; i++)
		staging->downloads[i].used = 0;
}

static bool holds(const struct omr_staging_buffer *buffer, uint64_t address)
{
	return address - buffer->address < buffer->used;
}

/* Queues a download of [address, end), as far as it fits, unless the buffer holds `address`. */
static bool fetch(struct omr_staging *staging, struct omr_staging_buffer *buffer, uint64_t address,
		  uint64_t end, struct omr_error *err)
{
	size_t size = omr_min(end - address, OMR_STAGING_BUFFER_SIZE);

	if (address >= end || holds(buffer, address))
		return true;
	if (!omr_queue_copy(staging->queue, OMR_COPY_FROM_DEVICE, (uintptr_t)buffer->bytes, address,
			    size, err))
		return false;
	buffer->address = address;
	buffer->used = size;
	buffer->step = staging->last_fetch = staging->queue->submitted;
	return true;
}

bool omr_staging_read(struct omr_staging *staging, void *to, uint64_t from, size_t size,
		      uint64_t following, struct omr_error *err)
{
	uint64_t end = from + size + following;

	if (staging->last_fetch != staging->queue->submitted)
		omr_staging_invalidate(staging);

	for (size_t done = 0; done < size;) {
		uint64_t address = from + done;
		struct omr_staging_buffer *current, *next;
		size_t offset, piece;

		if (!holds(&staging->downloads[staging->download], address))
			staging->download = !staging->download;
		current = &staging->downloads[staging->download];
		next = &staging->downloads[!staging->download];
		if (!fetch(staging, current, address, end, err) ||
		    !fetch(staging, next, current->address + current->used, end, err) ||
		    !omr_queue_wait(staging->queue, current->step, err))
			return false;

		offset = address - current->address;
		piece = omr_min(size - done, current->used - offset);
		memcpy((char *)to + done, current->bytes + offset, piece);
		done += piece;
	}
	return true;
}
