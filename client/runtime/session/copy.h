/* Moving bytes between any two places, each of which is a device or the program's own memory. */
#ifndef OMR_CLIENT_RUNTIME_SESSION_COPY_H
#define OMR_CLIENT_RUNTIME_SESSION_COPY_H

#include "client/runtime/session/call.h"
#include "core/util/span.h"

struct omr_copy_operand {
	int device;
	omr_span_list spans;
};

/* The two sides' spans pair up. A fill has one span to go to, and none to come from. */
struct omr_copy_args {
	const char *routine;
	struct omr_copy_operand to, from;
	bool fills;
	uint8_t byte;
};

/* Each of these is a whole call, and takes over the spans. */
void omr_copy_run(struct omr_copy_args *args, bool nowait);

#endif
