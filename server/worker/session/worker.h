/*
 * A worker owns one device's data environment for one session, and carries out
 * that session's requests in order, on one thread.
 *
 * It trusts nothing in a request. A handler that fails leaves the table and the
 * device's allocations as they were, and the worker goes on to the next request,
 * unless the cause is OMR_ERR_FAULT.
 */
#ifndef OMR_SERVER_WORKER_SESSION_WORKER_H
#define OMR_SERVER_WORKER_SESSION_WORKER_H

#include "core/ipc/span_io.h"
#include "core/mapping/plan.h"
#include "plugins/backend.h"
#include "proto/device.pb-c.h"
#include "server/common/policy.h"
#include "server/worker/session/profiling.h"

typedef OMR_ARRAY(uint64_t) omr_word_list;

/* A launch that the device has not been seen to finish. */
struct omr_pending_launch {
	uint64_t request;
	const char *kernel, *location;
	uint64_t launched_at;
};

struct omr_worker {
	const struct omr_backend *backend;
	uint32_t index;
	const char *device_id;
	struct omr_limits limits;
	struct omr_settings settings;
	struct omr_device *device;
	struct {
		uint64_t begin, end; /* `end` is 0 if they must be checked again */
	} fenced;		     /* the bounds of device addresses */

	struct omr_shm shm;
	struct omr_framer framer;

	struct omr_table table;
	uint64_t memory; /* what counts against the limit */
	bool told_of_limit;
	struct omr_ranges regions; /* every device address that a request may name */
	OMR_ARRAY(struct omr_loaded_image *) images;
	OMR_ARRAY(char *) labels;
	uint64_t label_bytes;

	struct {
		OMR_ARRAY(struct omr_pending_launch) launches;
		size_t first;	   /* those before it have finished */
		uint64_t finished; /* launches, in all */
		uint64_t queued;   /* the last request that is wholly with the device */
		bool idle, may_have_printed;
	} queue;
	struct omr_profiling timings;

	/* The request in hand. The arrays only keep their memory from one to the next. */
	const Omr__Request *request;
	const char *location;
	struct omr_plan plan;
	OMR_ARRAY(struct omr_item) items;
	omr_word_list arguments, addresses;
	OMR_ARRAY(protobuf_c_boolean) may_print, has_destructors;
	omr_span_list spans;
};

typedef bool omr_handler(struct omr_worker *worker, struct omr_error *err);

/* Whether `amount` exceeds one of the worker's limits, which is then counted as a refusal. */
bool omr_worker_exceeds(const struct omr_worker *worker, uint64_t amount, uint64_t limit);
/* Refuses the request unless it announced exactly this upload, and waits for any answer. */
bool omr_worker_expect(const struct omr_worker *worker, uint64_t upload_size, bool answers,
		       struct omr_error *err);
/* Each moves the bytes of the worker's spans. */
omr_handler omr_worker_upload, omr_worker_download;
bool omr_worker_label(const struct omr_worker *worker, uint32_t label, const char **text,
		      struct omr_error *err);
/* What the broker tells the client if this process dies now. NULL for nothing in particular. */
void omr_worker_set_activity(struct omr_worker *worker, const char *activity, const char *subject);

#endif
