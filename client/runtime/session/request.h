/*
 * Takes one request to one device, from the queue to its reply.
 *
 * A thread queues a request under the session lock, in the same step as it changes the mirror.
 * Then, with no lock, it waits for its turn to send, and if it needs a reply, for its turn to read
 * that straight into the program's memory. A thread only ever waits for requests that were queued
 * before its own, on any device, so waits cannot form a cycle.
 *
 * A failure ends the program, so a failed request never gives up its turn.
 */
#ifndef OMR_CLIENT_RUNTIME_SESSION_REQUEST_H
#define OMR_CLIENT_RUNTIME_SESSION_REQUEST_H

#include "client/runtime/session/call.h"
#include "core/ipc/span_io.h"
#include "proto/device.pb-c.h"

struct omr_request {
	struct omr_call *call;
	struct omr_client_device *device;

	/* The caller may add to these fields before it queues the request. */
	Omr__Request message;
	omr_span_list uploads, downloads; /* in the program's memory */
	enum omr_wait_reason reason;
	const char *kernel;	   /* the kernel's name, if the request launches one */
	const char *printing_call; /* by which that kernel may print, or NULL */

	OMR_ARRAY(const char *) new_labels;
	uint64_t order;	     /* among all of the session's requests */
	uint64_t reply_turn; /* among the device's replies, if the request waits */
	uint64_t wait_began, download_began, download_size;
	uint64_t output_before; /* what the session's kernels had printed as the wait began */
	enum omr_request_effect effect;
	bool throttled;	  /* must wait for the backlog to shrink */
	bool hashes;	  /* sends hashes of what its downloads will replace */
	bool may_overlap; /* an earlier download is unfinished */
	struct omr_download *download;
	struct omr_block_hashes host_hashes; /* the upload often has the same blocks */
};

/* Begins a request. `body` points to the message that device.proto gives for that `kind`. */
void omr_request_init(struct omr_request *request, struct omr_call *call,
		      struct omr_client_device *device, Omr__Request__BodyCase kind, void *body);

/*
 * Finds the text's label, or 0 for NULL. The text must not change while its library is loaded.
 * Needs the session lock.
 */
bool omr_request_label(struct omr_request *request, const char *text, uint32_t *label);
/* Gives the request its id and its turn, and decides whether it waits. Needs the session lock. */
bool omr_request_queue(struct omr_request *request);

/* Waits for the request's turn, and sends it with its uploads. */
bool omr_request_send(struct omr_request *request);
/* Receives the extra reply that Construct.lists_operations asks for. It lasts until the next. */
bool omr_request_receive_operations(struct omr_request *request, const Omr__Reply **reply);
/*
 * Receives the downloads and the reply, which lasts until omr_request_finish(). If the request
 * needs no reply, sets `*reply` to NULL and waits only while the backlog is too long.
 */
bool omr_request_receive(struct omr_request *request, const Omr__Reply **reply);
/* Gives up the request's turn and frees its lists. The request need not have been queued. */
void omr_request_finish(struct omr_request *request);

/* Sends, receives and finishes a queued request, ignoring its reply's contents. */
bool omr_request_run(struct omr_request *request);
/* Receives and finishes a request that has been sent, ignoring its reply's contents. */
bool omr_request_await(struct omr_request *request);
/* Runs two requests that were queued in one step, uploading to `sink` what `source` downloads. */
bool omr_request_forward(struct omr_request *source, struct omr_request *sink);

#endif
