#include "client/on_node/file_transfer.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "core/os/file.h"

enum {
	PIECE = 256 << 10,
	COMPRESSION_LEVEL = 1,
};

static char piece[PIECE], compressed[PIECE];

/* Reads a whole piece unless the file ends, so that a hash does not depend on the file system. */
static ssize_t read_piece(int file, off_t offset)
{
	ssize_t size = 0, got = 1;

	for (; size < PIECE && got > 0; size += got)
		if ((got = pread(file, piece + size, (size_t)(PIECE - size), offset + size)) < 0)
			return -1;
	return size;
}

bool omr_transfer_hash(int file, struct omr_hash *hash)
{
	struct omr_hash pair[2] = {0};
	ssize_t size;

	for (off_t offset = 0; (size = read_piece(file, offset)) > 0; offset += size) {
		pair[1] = omr_hash_of(piece, (size_t)size);
		pair[0] = omr_hash_of(pair, sizeof(pair));
	}
	*hash = pair[0];
	return size == 0;
}

bool omr_transfer_send(struct omr_messenger *messenger, int file)
{
	ssize_t size;

	for (off_t offset = 0; (size = read_piece(file, offset)) > 0; offset += size) {
		size_t packed = ZSTD_compress(compressed, (size_t)size, piece, (size_t)size,
					      COMPRESSION_LEVEL);

		if (ZSTD_isError(packed))
			omr_message_queue(messenger, OMR_MESSAGE_DATA, 0, piece, (size_t)size);
		else
			omr_message_queue(messenger, OMR_MESSAGE_DATA, (uint64_t)size, compressed,
					  packed);
		if (!omr_message_flush(messenger))
			return false;
	}
	omr_message_queue_text(messenger, OMR_MESSAGE_FILE_END, size < 0 ? (uint64_t)errno : 0, "");
	return true;
}

bool omr_transfer_receive(struct omr_messenger *messenger, int file, int *error,
			  struct omr_error *err)
{
	struct omr_message message;

	while (omr_message_receive(messenger, &message, err)) {
		if (message.kind == OMR_MESSAGE_FILE_END) {
			*error = *error ? *error : (int)omr_min(message.number, UINT8_MAX);
			return true;
		}
		if (message.kind != OMR_MESSAGE_DATA ||
		    (message.number &&
		     (message.number > PIECE ||
		      ZSTD_decompress(piece, PIECE, message.text, message.size) != message.number)))
			return omr_fail(err, OMR_ERR_FAULT, "a file was damaged on the way");
		if (!*error && !(message.number ? omr_write_all(file, piece, message.number)
						: omr_write_all(file, message.text, message.size)))
			*error = errno;
	}
	return false;
}
