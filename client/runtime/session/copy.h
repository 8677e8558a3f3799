/* Copies or fills bytes. Source and destination are each a device or the program's memory. */
#ifndef OMR_CLIENT_RUNTIME_SESSION_COPY_H
#define OMR_CLIENT_RUNTIME_SESSION_COPY_H

#include "client/runtime/session/call.h"
#include "core/util/span.h"

struct omr_copy_operand {
	int device;
	omr_span_list spans;
};

/* A copy or a fill. The spans of `to` and `from` pair up; a fill has only one span, in `to`. */
struct omr_copy_args {
	const char *routine;
	struct omr_copy_operand to, from;
	bool fills;
	uint8_t byte;
};

/* Carries out the copy or fill as one whole call, and frees the spans. */
void omr_copy_run(struct omr_copy_args *args, bool nowait);

#endif
