/* Copies or fills bytes. Source and destination are each a device or the program's memory. */
#ifndef OMR_CLIENT_RUNTIME_SESSION_COPY_H
#define OMR_CLIENT_RUNTIME_SESSION_COPY_H

#include "client/runtime/session/call.h"
#include "core/util/span.h"

struct omr_copy_operand {
	int device;
	omr_span_list spans;
};

/* The spans of `to` and `from` pair up. A fill has one span in `to`, and none in `from`. */
struct omr_copy_args {
	const char *routine;
	struct omr_copy_operand to, from;
	bool fills;
	uint8_t byte;
};

/* Carries out the copy or fill as one whole call, and frees the spans. */
void omr_copy_run(struct omr_copy_args *args, bool nowait);

#endif
