/* What the library knows about the calling thread, and how it asks libomp for more. */
#ifndef OMR_CLIENT_RUNTIME_DEFERRAL_THREAD_H
#define OMR_CLIENT_RUNTIME_DEFERRAL_THREAD_H

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

#include "core/util/ranges.h"
#include "proto/constants.h"

struct omr_thread {
	bool in_library; /* the thread is in the library, so a new call is a signal handler's */
	bool offloads;	 /* the thread has queued a request */
	bool has_joined; /* the thread has reached a barrier, a taskwait or a parallel region */
	bool exiting;	 /* this is the thread that called exit() */
	uint64_t joined[OMR_MAX_DEVICES]; /* the last request that it learnt of at a join */
	bool is_worker;			  /* libomp made the thread, for a team */
	bool knows_default_device;
	const void *caller;	/* the code that is making an offload call, until that begins */
	int default_device;	/* as libomp last gave it */
	uint64_t exit_deadline; /* when its exit stops waiting for other threads' work, or 0 */
};

/* The calling thread's state. It is initial-exec because other models may allocate at first use. */
extern _Thread_local struct omr_thread omr_thread __attribute__((tls_model("initial-exec")));

/* The program's libomp. The functions are NULL if the program has none. */
struct omr_libomp {
	int (*default_device)(void);
	int (*thread_number)(void);
	int (*in_explicit_task)(void); /* NULL before version 16 */
	uint64_t (*task_id)(void);     /* gives 0 on a thread that has never used OpenMP */
	void (*connect_tool)(void *);  /* ompt_libomp_connect(); NULL before version 16 */
	bool comes_first; /* it precedes this library, which so sees no join and no omp_get_wtime()
			   */
	struct omr_range addresses;
	pid_t main_thread;
	atomic_uint callers;  /* threads that are calling libomp; exit() lets them finish first */
	atomic_bool stopping; /* exit is shutting libomp down; a call could crash */
};

#endif
