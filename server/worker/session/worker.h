/*
 * The state of a worker, and the steps that its handlers of requests share.
 *
 * A worker owns one device's data environment for one session, and carries out that session's
 * requests in order, on one thread.
 */
#ifndef OMR_SERVER_WORKER_SESSION_WORKER_H
#define OMR_SERVER_WORKER_SESSION_WORKER_H

#include <sys/queue.h>

#include "core/ipc/span_io.h"
#include "core/mapping/plan.h"
#include "plugins/backend.h"
#include "proto/device.pb-c.h"
#include "server/common/policy.h"
#include "server/worker/session/profiling.h"

typedef OMR_ARRAY(uint64_t) omr_word_list;

/* A launch that the worker has queued, and has not yet seen the device finish. */
struct omr_pending_launch {
	uint64_t request;
	const char *kernel, *location;
	uint64_t launched_at;
	struct omr_launch_size size;
};

struct omr_loaded_image {
	uint32_t id;
	char *origin;
	struct omr_backend_image code;
	char **entry_names; /* for each symbol, its name as a table entry has it */
	bool constructed;
};

struct omr_worker {
	const struct omr_backend *backend;
	uint32_t index;
	const char *device_id;
	struct omr_limits limits;
	struct omr_settings settings;
	struct omr_loaded_image
		last_image; /* of a kernel; a crash can read this copy, off the heap */
	bool is_open;	    /* the backend has opened the device */
	bool is_lost;	    /* the client has been told of a failure after which the worker stops */
	struct {
		uint64_t begin, end; /* `end` is 0 if addresses are not checked */
	} address_range;	     /* where device addresses should lie */

	struct omr_shm shm;
	struct omr_framer framer;

	struct omr_table table;
	uint64_t memory; /* bytes that count against --memory-limit */
	bool warned_of_limit;
	struct omr_ranges allocations; /* the device memory that a request may name */
	LIST_HEAD(, omr_allocation) spares;
	OMR_ARRAY(struct omr_loaded_image *) images;
	OMR_ARRAY(char *) labels;
	uint64_t label_bytes;

	struct {
		OMR_ARRAY(struct omr_pending_launch) launches;
		size_t first;	   /* index of the oldest unfinished launch */
		uint64_t finished; /* how many launches have finished */
		uint64_t queued;   /* id of the last request that is wholly queued */
		uint64_t check_at; /* when a run of requests must next ask for progress */
		bool idle, may_have_printed;
	} pending;
	struct omr_profiling profiling;

	/* These describe the current request. The arrays are kept only to reuse their memory. */
	const Omr__Request *request;
	const char *location;
	struct omr_plan plan;
	OMR_ARRAY(struct omr_item) items;
	omr_word_list arguments, addresses;
	OMR_ARRAY(const char *) printing_calls;
	OMR_ARRAY(protobuf_c_boolean) has_destructors;
	omr_span_list spans;
};

/* Carries out worker->request, or one step of it. */
typedef bool omr_handler(struct omr_worker *worker, struct omr_error *err);

/* Fails as omr_fail() does, and counts a request that was refused for exceeding a limit. */
#define omr_worker_refuse(worker, ...) \
	((void)(worker)->framer.channel->state->worker.stats.refusals++, omr_fail(__VA_ARGS__))

/* Fails unless the request uploads `upload_size` bytes and, if `answers` is set, awaits a reply. */
bool omr_worker_expect(const struct omr_worker *worker, uint64_t upload_size, bool answers,
		       struct omr_error *err);
/* Moves the bytes of worker->spans from the client to the device, or from device to client. */
omr_handler omr_worker_upload, omr_worker_download;
/* Finds the text of a label that the client has defined. Label 0 gives NULL. */
bool omr_worker_label(const struct omr_worker *worker, uint32_t label, const char **text,
		      struct omr_error *err);
/* Sets what the broker tells the client if this process dies now. NULL clears the text. */
void omr_worker_set_activity(struct omr_worker *worker, const char *activity, const char *subject);

#endif
