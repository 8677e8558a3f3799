/* What every call from the program goes through, and how the program is ended when one fails. */
#ifndef OMR_CLIENT_RUNTIME_SESSION_CALL_H
#define OMR_CLIENT_RUNTIME_SESSION_CALL_H

#include "client/runtime/session/fatal.h"
#include "client/runtime/session/session.h"

/* A library routine has no location, so it gives its name in the same form. */
#define OMR_ROUTINE(name) ";" name ";;;;;"

struct omr_call {
	const char *location; /* the compiler's, or NULL */
	bool nowait;

	struct omr_client_session *session; /* NULL if offloading is disabled */
	struct omr_error err;
	int saved_errno, cancel_state;
	uint64_t began; /* 0 unless it is being traced */
};

/* Connects on first use, and ends the program if an earlier construct has failed. */
void omr_call_begin(struct omr_call *call, const char *location);
/* Ends the program, with the call's error, unless `ok`. */
void omr_call_end(struct omr_call *call, bool ok);

/* Give NULL for the initial device. A directive's -1 is the default device; a routine's is not. */
struct omr_client_device *omr_call_directive_device(struct omr_call *call, int64_t number);
struct omr_client_device *omr_call_routine_device(struct omr_call *call, int64_t number);

#endif
