/* The bytes of a list of spans, as data frames. */
#include <string.h>

#include "core/stream/port.h"

static bool read_own(void *context, void *to, uint64_t from, size_t size, uint64_t following,
		     struct omr_error *err)
{
	(void)context, (void)following, (void)err;
	memcpy(to, (const void *)from, size);
	return true;
}

static bool write_own(void *context, uint64_t to, const void *from, size_t size,
		      struct omr_error *err)
{
	(void)context, (void)err;
	memcpy((void *)to, from, size);
	return true;
}

const struct omr_memory omr_own_memory = {read_own, write_own, NULL};

bool omr_port_send_data(struct omr_port *port, const omr_span_list *spans,
			const struct omr_memory *memory, struct omr_error *err)
{
	struct omr_cursor cursor = omr_cursor_start(spans);
	uint64_t address, run;
	size_t filled = 0;

	while ((run = omr_cursor_run(&cursor, &address))) {
		size_t size = omr_min(run, OMR_MAX_FRAME - filled);

		if (!memory->read(memory->context, port->gathered + filled, address, size,
				  run - size, err))
			return false;
		omr_cursor_advance(&cursor, size);
		filled += size;
		if (filled == OMR_MAX_FRAME || !omr_cursor_run(&cursor, &address)) {
			if (!omr_port_send_frame(port, OMR_FRAME_DATA, port->gathered, filled, err))
				return false;
			filled = 0;
		}
	}
	return true;
}

static bool scatter(struct omr_cursor *cursor, const struct omr_frame *frame,
		    const struct omr_memory *memory, struct omr_error *err)
{
	for (size_t done = 0, size; done < frame->size; done += size) {
		uint64_t address;

		size = omr_min(omr_cursor_run(cursor, &address), frame->size - done);
		if (size == 0)
			return omr_fail(err, OMR_INVALID, "the peer sent more bytes than were due");
		if (!memory->write(memory->context, address, frame->bytes + done, size, err))
			return false;
		omr_cursor_advance(cursor, size);
	}
	return true;
}

bool omr_port_receive_data(struct omr_port *port, const omr_span_list *spans,
			   const struct omr_memory *memory, struct omr_error *err)
{
	struct omr_cursor cursor = omr_cursor_start(spans);
	struct omr_frame frame;
	uint64_t address;

	while (omr_cursor_run(&cursor, &address)) {
		if (!omr_port_next(port, &frame, err))
			return false;
		if (frame.kind != OMR_FRAME_DATA)
			return omr_fail(err, OMR_INVALID,
					"the peer sent fewer bytes than were due");
		if (!scatter(&cursor, &frame, memory, err))
			return false;
		omr_port_consume(port, &frame);
	}
	return true;
}
