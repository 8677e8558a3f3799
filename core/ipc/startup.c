#include "core/ipc/startup.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/os/file.h"

bool omr_startup_reply_write(int socket, Omr__StartupReply *reply, const struct omr_error *failure)
{
	uint8_t *bytes;
	uint32_t size;
	bool ok;

	if (failure) {
		reply->failure = (char *)failure->text;
		reply->failure_cause = failure->cause;
	}
	size = (uint32_t)omr__startup_reply__get_packed_size(reply);
	bytes = malloc(sizeof(size) + size);
	if (!bytes)
		return false;
	memcpy(bytes, &size, sizeof(size));
	omr__startup_reply__pack(reply, bytes + sizeof(size));
	ok = omr_write_all(socket, bytes, sizeof(size) + size);
	free(bytes);
	return ok;
}

static bool read_all(int socket, void *bytes, size_t size)
{
	for (char *at = bytes; size;) {
		ssize_t got = read(socket, at, size);

		if (got < 0 && errno == EINTR)
			continue;
		if (got <= 0)
			return false;
		at += got;
		size -= (size_t)got;
	}
	return true;
}

bool omr_startup_reply_read(int socket, const char *helper, struct omr_arena *arena,
			    Omr__StartupReply **out, struct omr_error *err)
{
	Omr__StartupReply *reply = NULL;
	uint8_t *bytes = NULL;
	uint32_t size;

	if (read_all(socket, &size, sizeof(size)) && (bytes = malloc((size_t)size + 1)) &&
	    read_all(socket, bytes, size))
		reply = omr_arena_unpack(arena, &omr__startup_reply__descriptor, bytes, size, err);
	else
		omr_error_set(err, OMR_ERR_SYSTEM,
			      "%s ended without a word; run it by hand to see whether it starts",
			      helper);
	free(bytes);
	*out = reply;
	if (reply && reply->failure[0])
		return omr_fail(err, (enum omr_cause)reply->failure_cause, "%s", reply->failure);
	return reply;
}
