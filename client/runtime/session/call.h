/* Begins and ends each call from the program, and finds the device that the call names. */
#ifndef OMR_CLIENT_RUNTIME_SESSION_CALL_H
#define OMR_CLIENT_RUNTIME_SESSION_CALL_H

#include "client/runtime/session/fatal.h"
#include "client/runtime/session/session.h"

/* Gives the location of an entry point, and notes the program's code that has called it. */
#define OMR_ENTRY(location) (omr_thread.caller = __builtin_return_address(0), location)
/* Does the same for a routine, whose location is only its name. */
#define OMR_ROUTINE(name) OMR_ENTRY(";" name ";;;;;")

struct omr_call {
	const char *location; /* the compiler's, a routine's, or NULL */
	const char *place;    /* the same, but a routine's line if that can be found */
	const void *caller;   /* or NULL */
	bool nowait;

	struct omr_client_session *session; /* NULL if offloading is disabled */
	struct omr_error err;
	int saved_errno, cancel_state;
	uint64_t began; /* 0 unless the call is being traced */
};

/* Begins a call. Connects on first use, and ends the program if an earlier request has failed. */
void omr_call_begin(struct omr_call *call, const char *location);
/* Ends a call. Unless `ok`, ends the program with the call's error. */
void omr_call_end(struct omr_call *call, bool ok);

/* Begins a directive. Returns device `number` (-1 for the default), or NULL for the host. */
struct omr_client_device *omr_call_begin_directive(struct omr_call *call, const char *location,
						   int64_t number, bool nowait);
/* Begins a call of an omp_* routine. Returns device `number`, or NULL for the host's or -1. */
struct omr_client_device *omr_call_begin_routine(struct omr_call *call, const char *routine,
						 int64_t number);
/* Returns device `number`, or NULL if that is the host's or -1. A bad number ends the program. */
struct omr_client_device *omr_call_routine_device(struct omr_call *call, int64_t number);

#endif
