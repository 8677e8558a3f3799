#include "plugins/gpu/staging.h"

#include <string.h>

#include "plugins/gpu/device.h"
#include "plugins/gpu/queue.h"

enum {
	BUFFER_SIZE = 1 << 20,
	UPLOAD_BUFFERS = 8,
	DOWNLOAD_BUFFERS = 2,
	PIECE_ALIGNMENT = 256, /* copy engines are slow on unaligned memory */
};

struct pinned_buffer {
	char *bytes;
	size_t used;
	uint64_t step;	  /* the last step that uses the buffer */
	uint64_t address; /* for a download: the device address of bytes[0] */
};

static struct staging {
	void *memory;
	struct pinned_buffer uploads[UPLOAD_BUFFERS], downloads[DOWNLOAD_BUFFERS];
	size_t upload, download; /* the indices of the buffers in use */
	uint64_t last_fetch;	 /* the last download's step; a later one makes them stale */
} staging;

bool omr_staging_open(struct omr_error *err)
{
	size_t size = (size_t)(UPLOAD_BUFFERS + DOWNLOAD_BUFFERS) * BUFFER_SIZE;
	void *memory;
	char *next;

	if (!omr_driver_allocate_pinned(size, &memory, err))
		return false;
	staging = (struct staging){.memory = memory};
	next = memory;
	for (size_t i = 0; i < UPLOAD_BUFFERS; i++, next += BUFFER_SIZE)
		staging.uploads[i].bytes = next;
	for (size_t i = 0; i < DOWNLOAD_BUFFERS; i++, next += BUFFER_SIZE)
		staging.downloads[i].bytes = next;
	return true;
}

void omr_staging_close(void)
{
	omr_driver_free_pinned(staging.memory);
}

/* Queues one write. Small writes share a buffer, so that many can be queued without waiting. */
static bool write_piece(uint64_t to, const void *from, size_t size, struct omr_error *err)
{
	struct pinned_buffer *buffer = &staging.uploads[staging.upload];
	char *staged;

	if (size > BUFFER_SIZE - buffer->used) {
		staging.upload = (staging.upload + 1) % UPLOAD_BUFFERS;
		buffer = &staging.uploads[staging.upload];
		if (!omr_queue_wait(buffer->step, err))
			return false;
		buffer->used = 0;
	}
	staged = memcpy(buffer->bytes + buffer->used, from, size);
	if (!omr_queue_copy(OMR_COPY_TO_DEVICE, to, (uintptr_t)staged, size, err))
		return false;
	buffer->used += omr_align_up(size, PIECE_ALIGNMENT);
	buffer->step = omr_queue_submitted();
	return true;
}

bool omr_staging_write(uint64_t to, const void *from, size_t size, struct omr_error *err)
{
	for (size_t done = 0; done < size; done += BUFFER_SIZE)
		if (!write_piece(to + done, (const char *)from + done,
				 omr_min(size - done, BUFFER_SIZE), err))
			return false;
	return true;
}

bool omr_staging_clear(uint64_t to, uint64_t size, struct omr_error *err)
{
	static const char zeros[64 << 10];
	uint64_t done = omr_min(size, sizeof(zeros));

	if (omr_gpu.properties.clears)
		return omr_queue_copy(OMR_COPY_ZEROS, to, 0, size, err);
	if (!write_piece(to, zeros, done, err))
		return false;
	/* Each copy on the device doubles the cleared part, without crossing the bus. */
	for (; done < size; done *= 2)
		if (!omr_queue_copy(OMR_COPY_WITHIN_DEVICE, to + done, to,
				    omr_min(done, size - done), err))
			return false;
	return true;
}

void omr_staging_invalidate(void)
{
	for (size_t i = 0; i < DOWNLOAD_BUFFERS; i++)
		staging.downloads[i].used = 0;
}

static bool holds(const struct pinned_buffer *buffer, uint64_t address)
{
	return address - buffer->address < buffer->used;
}

/* Queues a download of [address, end), as far as it fits, unless the buffer holds `address`. */
static bool fetch(struct pinned_buffer *buffer, uint64_t address, uint64_t end,
		  struct omr_error *err)
{
	size_t size = omr_min(end - address, BUFFER_SIZE);

	if (address >= end || holds(buffer, address))
		return true;
	if (!omr_queue_copy(OMR_COPY_FROM_DEVICE, (uintptr_t)buffer->bytes, address, size, err))
		return false;
	buffer->address = address;
	buffer->used = size;
	buffer->step = staging.last_fetch = omr_queue_submitted();
	return true;
}

/* Returns the device's bytes at `address`, or NULL. Lowers `*size` to how many are in one piece. */
static const char *download(uint64_t address, uint64_t end, size_t *size, struct omr_error *err)
{
	struct pinned_buffer *current, *next;

	if (staging.last_fetch != omr_queue_submitted())
		omr_staging_invalidate();
	if (!holds(&staging.downloads[staging.download], address))
		staging.download = !staging.download;
	current = &staging.downloads[staging.download];
	next = &staging.downloads[!staging.download];
	if (!fetch(current, address, end, err) ||
	    !fetch(next, current->address + current->used, end, err) ||
	    !omr_queue_wait(current->step, err))
		return NULL;
	*size = omr_min(*size, current->address + current->used - address);
	return current->bytes + (address - current->address);
}

bool omr_staging_read(void *to, uint64_t from, size_t size, uint64_t following,
		      struct omr_error *err)
{
	for (size_t done = 0, piece; (piece = size - done); done += piece) {
		const char *bytes = download(from + done, from + size + following, &piece, err);

		if (!bytes)
			return false;
		memcpy((char *)to + done, bytes, piece);
	}
	return true;
}

const void *omr_staging_view(uint64_t from, size_t size, uint64_t following)
{
	struct omr_error err; /* the queue keeps a fault, for the read that follows */
	size_t piece = size;
	const char *bytes = download(from, from + size + following, &piece, &err);

	return piece == size ? bytes : NULL;
}
