#include "server/worker/loop.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/os/stderr.h"
#include "core/util/source_location.h"
#include "core/util/units.h"
#include "server/worker/requests/handlers.h"
#include "server/worker/session/allocations.h"
#include "server/worker/session/events.h"
#include "server/worker/session/omptarget_info.h"
#include "server/worker/session/pending_launches.h"

/* An otherwise idle worker asks a busy device for its progress at this interval. */
#define DEVICE_POLL (50 * OMR_MICROSECOND)
/* Asking a GPU costs about as much as a launch, so a run of requests asks only this often. */
#define BUSY_DEVICE_POLL (200 * OMR_MICROSECOND)

static const struct {
	omr_handler *serve;
	bool uploads; /* the handler works out how many bytes, and calls omr_worker_expect() */
	bool answers; /* the request must wait for its reply */
} handlers[] = {
	[OMR__REQUEST__BODY_OPEN] = {.serve = omr_serve_open},
	[OMR__REQUEST__BODY_LOAD] = {.serve = omr_serve_load, .uploads = true},
	[OMR__REQUEST__BODY_UNLOAD] = {.serve = omr_serve_unload},
	[OMR__REQUEST__BODY_CONSTRUCT] = {.serve = omr_serve_construct, .uploads = true},
	[OMR__REQUEST__BODY_ALLOCATE] = {.serve = omr_serve_allocate},
	[OMR__REQUEST__BODY_RELEASE] = {.serve = omr_serve_release},
	[OMR__REQUEST__BODY_WRITE] = {.serve = omr_serve_write, .uploads = true},
	[OMR__REQUEST__BODY_READ] = {.serve = omr_serve_read, .answers = true},
	[OMR__REQUEST__BODY_COPY] = {.serve = omr_serve_copy},
	[OMR__REQUEST__BODY_SEND] = {.serve = omr_serve_send},
	[OMR__REQUEST__BODY_RECEIVE] = {.serve = omr_serve_receive},
	[OMR__REQUEST__BODY_FILL] = {.serve = omr_serve_fill},
	[OMR__REQUEST__BODY_ASSOCIATE] = {.serve = omr_serve_associate},
	[OMR__REQUEST__BODY_DISASSOCIATE] = {.serve = omr_serve_disassociate},
	[OMR__REQUEST__BODY_SHOW_TABLE] = {.serve = omr_serve_show_table},
};

static bool add_labels(struct omr_worker *worker, struct omr_error *err)
{
	enum {
		MAX_LABEL_BYTES = 128 << 20,
		LABEL_OVERHEAD = 32 /* a pointer, and malloc's header */
	};

	for (size_t i = 0; i < worker->request->n_new_labels; i++) {
		char *label;

		worker->label_bytes += LABEL_OVERHEAD + strlen(worker->request->new_labels[i]);
		if (worker->label_bytes > MAX_LABEL_BYTES)
			return omr_fail(err, OMR_ERR_UNSUPPORTED,
					"the names and locations in the program's constructs take "
					"over %d MiB; build it without -g",
					MAX_LABEL_BYTES >> 20);
		label = strdup(worker->request->new_labels[i]);
		if (!label || !omr_array_push(&worker->labels, label, err)) {
			free(label);
			return omr_fail_memory(err);
		}
	}
	return true;
}

static bool session_has_ended(const struct omr_worker *worker)
{
	return worker->framer.channel->state->closed;
}

static bool wait_for_framer(struct omr_framer *framer, enum omr_framer_need need, uint32_t seen,
			    struct omr_error *err)
{
	struct omr_worker *worker = OMR_CONTAINER(framer, struct omr_worker, framer);
	struct omr_frame frame;
	bool busy = false;

	if (session_has_ended(worker))
		return omr_fail(err, OMR_ERR_FAULT, "the session has ended");
	/* Kernels' threads may wait here for room. Only the worker's thread waits for input. */
	if (need == OMR_FRAMER_NEED_INPUT) {
		if (omr_framer_peek(framer, &frame) && frame.kind == OMR_FRAME_EVENT)
			return omr_fail(err, OMR_ERR_FAULT, "the client sent an event");
		if (worker->is_open && !worker->pending.idle) {
			if (!omr_pending_launches_check(worker, false, err))
				return false;
			busy = !worker->pending.idle;
			if (!busy)
				omr_shm_wake_relay(&worker->shm, true);
		}
	}
	omr_shm_sleep(&worker->shm, seen, busy ? DEVICE_POLL : OMR_SECOND);
	return true;
}

static bool reply(struct omr_worker *worker, struct omr_error *err)
{
	Omr__Reply reply = OMR__REPLY__INIT;

	reply.id = worker->request->id;
	reply.addresses = worker->addresses.at;
	reply.n_addresses = worker->addresses.count;
	reply.printing_calls = (char **)worker->printing_calls.at;
	reply.n_printing_calls = worker->printing_calls.count;
	reply.has_destructors = worker->has_destructors.at;
	reply.n_has_destructors = worker->has_destructors.count;
	if (worker->request->body_case == OMR__REQUEST__BODY_ALLOCATE) {
		reply.memory_limit = worker->limits.memory;
		reply.memory = worker->memory;
		reply.free_memory = omr_allocations_free_memory(worker);
	}
	return omr_pending_launches_check(worker, true, err) &&
	       omr_framer_send_message(&worker->framer, OMR_FRAME_RECORD, &reply.base, err);
}

static bool dispatch(struct omr_worker *worker, struct omr_error *err)
{
	const Omr__Request *request = worker->request;
	size_t kind = request->body_case;

	worker->addresses.count = worker->spans.count = 0;
	worker->printing_calls.count = worker->has_destructors.count = 0;
	omr_omptarget_info_begin(worker);
	if (!add_labels(worker, err) ||
	    !omr_worker_label(worker, request->location, &worker->location, err))
		return false;
	if (request->id <= worker->pending.queued)
		return omr_fail(err, OMR_ERR_INVALID,
				"request %" PRIu64 " came after request %" PRIu64, request->id,
				worker->pending.queued);
	if (kind >= OMR_LENGTH(handlers) || !handlers[kind].serve)
		return omr_fail(err, OMR_ERR_UNSUPPORTED,
				"this server does not know that kind of request; upgrade it");
	if (request->frees_spares)
		omr_allocations_release_spares(worker);
	if (!handlers[kind].uploads && !omr_worker_expect(worker, 0, handlers[kind].answers, err))
		return false;
	return handlers[kind].serve(worker, err) && (!request->wait || reply(worker, err));
}

/* Sends a failure to the client. Returns true if the worker can serve further requests. */
static bool report_failure(struct omr_worker *worker, struct omr_error *err)
{
	struct omr_error earlier;

	if (session_has_ended(worker))
		return false;
	/* Any call can be the first to meet the fault of an earlier launch. */
	if (err->cause == OMR_ERR_FAULT && worker->is_open &&
	    !omr_pending_launches_check(worker, false, &earlier) &&
	    worker->pending.first < worker->pending.launches.count)
		*err = earlier;
	else if (!err->where[0])
		snprintf(err->where, sizeof(err->where), "%s",
			 omr_source_location(worker->location).text);

	omr_events_send_failure(worker->request ? worker->request->id : 0, err);
	omr_peer_copy_abort_all(worker);
	omr_shm_wake_relay(&worker->shm, true);
	/* The worker stops after a fault, and after an Open that failed for any reason. */
	worker->is_lost = err->cause == OMR_ERR_FAULT || !worker->is_open;
	return !worker->is_lost;
}

/*
 * Receives the next request. After a failure it skips the failed request's remaining data; at any
 * other time, data is an error.
 */
static bool receive(struct omr_worker *worker, bool after_failure, struct omr_error *err)
{
	struct omr_frame frame;
	uint64_t size;

	worker->request = NULL;
	worker->location = NULL;
	worker->profiling.ready = omr_profiling_now(&worker->profiling);
	for (;;) {
		if (!omr_framer_next(&worker->framer, &frame, err))
			return false;
		if (!omr_span_io_frame_size(&frame, &size))
			break;
		omr_framer_consume(&worker->framer, &frame);
		if (!after_failure)
			return omr_fail(err, OMR_ERR_INVALID,
					"request %" PRIu64 " carried more bytes than it announced",
					worker->pending.queued);
	}
	worker->request =
		omr_framer_receive_record(&worker->framer, &omr__request__descriptor, err);
	if (worker->request)
		return true;
	/* Any failure is a fault, since the start of the next request is unknown. */
	if (err->cause == OMR_ERR_UNSUPPORTED)
		return omr_worker_refuse(
			worker, err, OMR_ERR_FAULT,
			"a request is larger than the server's --max-request-size of %s; map fewer items in one construct",
			omr_size_text(worker->framer.record_limit).text);
	err->cause = OMR_ERR_FAULT;
	return false;
}

static bool can_put_off_check(struct omr_worker *worker)
{
	struct omr_frame next;
	uint64_t now;

	if (worker->backend->caller_stack || worker->settings.times_each_kernel ||
	    worker->request->wait || !omr_framer_peek(&worker->framer, &next))
		return false;
	if ((now = omr_now()) < worker->pending.check_at)
		return true;
	worker->pending.check_at = now + BUSY_DEVICE_POLL;
	return false;
}

static bool finish_request(struct omr_worker *worker, struct omr_error *err)
{
	struct omr_frame next;

	worker->pending.queued = omr_max(worker->pending.queued, worker->request->id);
	if (can_put_off_check(worker)) {
		worker->pending.idle = false;
		return true;
	}
	if (!omr_pending_launches_check(worker, false, err))
		return false;
	if (worker->request->wait ||
	    (worker->pending.idle && !omr_framer_peek(&worker->framer, &next)))
		omr_shm_wake_relay(&worker->shm, true);
	return true;
}

/* Runs the loop, beginning with the Open request. Returns the worker, or NULL if it failed. */
static void *serve_requests(void *context)
{
	struct omr_worker *worker = context;
	struct omr_error err;
	bool received = true;

	while (!session_has_ended(worker)) {
		bool served = received && dispatch(worker, &err);

		if ((!served && !report_failure(worker, &err)) ||
		    (received && !finish_request(worker, &err) && !report_failure(worker, &err)))
			break;
		received = receive(worker, !served, &err);
	}
	if (worker->is_lost || !worker->is_open)
		return NULL;

	omr_events_stop();
	omr_images_unload_all(worker);
	omr_allocations_release_all(worker);
	worker->backend->close();
	return worker;
}

/*
 * Runs the loop on a new thread, whose stack can be sized for kernels and whose malloc arena lies
 * in the device's address range.
 */
static bool serve_on_thread(struct omr_worker *worker, void **outcome, struct omr_error *err)
{
	const struct omr_backend *backend = worker->backend;
	pthread_attr_t attributes;
	pthread_t thread;
	int status;

	pthread_attr_init(&attributes);
	if (backend->caller_stack)
		pthread_attr_setstacksize(&attributes, backend->caller_stack(&worker->settings));
	status = pthread_create(&thread, &attributes, serve_requests, worker);
	pthread_attr_destroy(&attributes);
	if (status)
		return omr_fail(err, OMR_ERR_SYSTEM, "the worker cannot start its thread: %s",
				strerror(status));
	pthread_join(thread, outcome);
	return true;
}

bool omr_worker_serve(const struct omr_backend *backend, uint32_t index, const char *device_id,
		      const struct omr_policy *policy)
{
	/* The worker is static, as kernels' threads may print through it until the process ends. */
	static struct omr_worker worker;
	const struct omr_limits *limits = &policy->limits;
	struct omr_error err;
	void *outcome = NULL;

	worker = (struct omr_worker){
		.backend = backend,
		.index = index,
		.device_id = device_id,
		.limits = *limits,
		.settings.is_under_valgrind = policy->valgrind[0],
		.settings.is_debugged = policy->debugs,
		.framer.wait = wait_for_framer,
	};
	if (!omr_shm_open(&worker.shm, OMR_SHM_APP, OMR_SHM_MEMORY, OMR_SHM_SOCKET, 1, &err) ||
	    !omr_framer_open(&worker.framer, &err)) {
		omr_print_stderr("", err.text);
		return false;
	}
	close(OMR_SHM_MEMORY);
	worker.framer.channel = worker.shm.channels;
	worker.framer.record_limit = limits->request_size;
	if (!omr_events_start(&worker.framer, limits->output_size, &err) ||
	    !receive(&worker, false, &err) || !omr_open_apply_settings(&worker, &err) ||
	    !serve_on_thread(&worker, &outcome, &err))
		report_failure(&worker, &err);
	return outcome;
}
