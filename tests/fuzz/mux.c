/* What comes through ssh: lines, and then frames. How it is cut into reads must not matter. */
#include "client/cluster/mux.h"

#include <fcntl.h>
#include <string.h>

#include "core/util/clock.h"
#include "core/util/hash.h"
#include "tests/fuzz/fuzz.h"

static uint64_t mix(uint64_t digest, const char *text, uint64_t number)
{
	return 31 * digest + omr_hash_of(text, strlen(text)).low + number;
}

/* Gives a digest of all that was understood. An empty line ends the lines. */
static uint64_t read_in_pieces(const uint8_t *data, size_t size, size_t piece)
{
	struct omr_mux_message message;
	struct omr_mux mux;
	bool framed = false;
	uint64_t digest = 0;

	omr_mux_open(&mux, -1, -1, 600 * OMR_SECOND);
	omr_mux_add_connection(&mux, 1, open("/dev/null", O_RDWR | O_CLOEXEC));
	for (size_t at = 0; at < size && mux.up; at += piece) {
		CHECK(omr_buffer_append(&mux.inbox, data + at, omr_min(piece, size - at)));
		for (char *line; !framed && (line = omr_buffer_take_line(&mux.inbox));) {
			digest = mix(digest, line, 0);
			framed = !line[0];
		}
		while (framed && omr_mux_receive(&mux, &message)) {
			CHECK(message.kind <= OMR_MUX_STOPPED);
			digest = mix(digest, message.text, message.kind + message.connection);
		}
	}
	if (!mux.up || !framed || omr_buffer_size(&mux.inbox))
		fuzz_refused("it is not whole frames");
	omr_mux_close(&mux);
	return digest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CHECK(read_in_pieces(data, size, size) == read_in_pieces(data, size, 1 + size % 13));
	return 0;
}
