/*
 * One request to one device, from its place in the queue to its reply.
 *
 * A thread takes its place under the lock, in the same step as it changes the
 * mirror. Then, with no lock, it waits for its turn to send, and if it needs a
 * reply, for its turn to read that straight into the program's memory. A thread
 * only ever waits for exchanges that were queued before its own, on any device,
 * so waits cannot form a cycle.
 *
 * A failure ends the program, so a failed exchange never gives up its turn.
 */
#ifndef OMR_CLIENT_RUNTIME_SESSION_REQUEST_H
#define OMR_CLIENT_RUNTIME_SESSION_REQUEST_H

#include "client/runtime/session/call.h"
#include "core/ipc/span_io.h"
#include "proto/device.pb-c.h"

struct omr_request {
	struct omr_call *call;
	struct omr_client_device *device;

	/* The caller sets these before it queues. */
	Omr__Request message;
	omr_span_list uploads, downloads; /* in the program's memory */
	enum omr_wait_reason reason;
	const char *kernel; /* its name, if the request launches one */

	OMR_ARRAY(const char *) new_labels;
	uint64_t order;	     /* among all of the session's exchanges */
	uint64_t reply_turn; /* if it waits */
	uint64_t wait_began, download_size;
	enum omr_request_effect effect;
	bool throttled;	  /* by the work ahead of it */
	bool hashes;	  /* what its downloads will replace */
	bool may_overlap; /* with an earlier download */
	struct omr_download *download;
};

void omr_request_init(struct omr_request *request, struct omr_call *call,
		      struct omr_client_device *device);

/* Under the lock. The text must stay as it is while its library is loaded. NULL gives 0. */
bool omr_request_label(struct omr_request *request, const char *text, uint32_t *label);
/* Under the lock. */
bool omr_request_queue(struct omr_request *request);

/* Sends the request and its uploads. */
bool omr_request_send(struct omr_request *request);
/* Gives NULL if the exchange does not wait. The reply lasts until omr_request_finish(). */
bool omr_request_receive(struct omr_request *request, const Omr__Reply **reply);
/* Also for one that was never queued. */
void omr_request_finish(struct omr_request *request);

/* Those three, for a queued exchange whose reply says nothing. */
bool omr_request_run(struct omr_request *request);
/* The last two, for one that has been sent. */
bool omr_request_await(struct omr_request *request);
/* Completes two, queued in one step: what `source` downloads is what `sink` uploads. */
bool omr_request_forward(struct omr_request *source, struct omr_request *sink);

#endif
