/* What every call from the program goes through, and how the program is ended when one fails. */
#ifndef OMR_CLIENT_RUNTIME_API_CALL_H
#define OMR_CLIENT_RUNTIME_API_CALL_H

#include "client/runtime/session/session.h"

struct omr_thread {
	bool in_library; /* in the library: anything that reaches us now comes from a signal handler
			  */
	bool offloads;	 /* a request of its own has been queued */
	bool has_joined; /* it has come to a barrier or a taskwait, or started a parallel region */
	bool exiting;	 /* it is the one that called exit() */
	uint64_t joined[OMR_MAX_DEVICES]; /* the last request that it learnt of at a join */
	bool is_worker;			  /* libomp has made it, for a team */
	bool knows_default_device;
	int default_device; /* as libomp last gave it */
	uint64_t waited_until;
	uint64_t exit_deadline; /* when its exit stops waiting for work that is not its own, or 0 */
};

/* Initial-exec, because the other models may allocate at a thread's first use. */
extern _Thread_local struct omr_thread omr_thread __attribute__((tls_model("initial-exec")));

/* Set as soon as any thread calls exit(), or main() returns. */
extern atomic_bool omr_exit_has_begun;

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

/* Prints the error as stock libomptarget would, and aborts. Only the first thread gets to. */
_Noreturn void omr_fatal(const struct omr_error *err);
/* The same, but safe in a signal handler: it leaves stdio's buffers alone. */
_Noreturn void omr_fatal_signal_safe(const struct omr_error *err);
/* For what would have stopped the dynamic loader, without the preload. */
_Noreturn void omr_die_unloadable(const struct omr_error *err);
bool omr_fatal_in_progress(void);

#endif
