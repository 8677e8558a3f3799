#include "client/runtime/session/request.h"

#include <stdlib.h>

#include "client/runtime/deferral/request_effects.h"
#include "client/runtime/session/estimate.h"
#include "client/runtime/session/host_memory.h"
#include "client/runtime/session/sync.h"
#include "client/runtime/session/wait.h"

enum {
	MAX_HASH_BYTES = OMR_MAX_RECORD / 4,
	FIELD_OVERHEAD = 8, /* protobuf's tag and length, at most */
};

/* An unfinished download. It is on the heap, as other threads read it even if its request fails. */
struct omr_download {
	LIST_ENTRY(omr_download) link;
	uint64_t order;
	omr_span_list spans;
};

void omr_request_init(struct omr_request *request, struct omr_call *call,
		      struct omr_client_device *device, Omr__Request__BodyCase kind, void *body)
{
	*request = (struct omr_request){call, device, .message = OMR__REQUEST__INIT};
	request->message.body_case = kind;
	request->message.construct = body; /* the bodies are one union of pointers */
}

bool omr_request_label(struct omr_request *request, const char *text, uint32_t *number)
{
	struct omr_labels *labels = &request->device->labels;
	struct omr_error *err = &request->call->err;
	uint32_t known = labels->count;

	*number = 0;
	return !text || (omr_labels_number(labels, text, number, err) &&
			 (*number <= known || omr_array_push(&request->new_labels, text, err)));
}

static bool register_download(struct omr_request *request)
{
	request->download = malloc(sizeof(*request->download));
	if (!request->download)
		return omr_fail_memory(&request->call->err);
	*request->download =
		(struct omr_download){.order = request->order, .spans = request->downloads};
	LIST_INSERT_HEAD(&request->device->session->downloads, request->download, link);
	return true;
}

static uint64_t bytes_in(const omr_span_list *spans)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < spans->count; i++)
		bytes += omr_span_bytes(&spans->at[i]);
	return bytes;
}

static enum omr_wait_reason reason_to_wait(const struct omr_request *request)
{
	const struct omr_client_settings *settings = &request->device->session->settings;

	if (request->downloads.count)
		return OMR_REASON_DATA;
	if (request->reason)
		return request->reason;
	if (request->message.info)
		return OMR_REASON_INFO;
	if (settings->wait == OMR_WAIT_CLOCK_UNAVAILABLE)
		return OMR_REASON_UNCAUGHT_CLOCKS;
	return settings->wait == OMR_WAIT_ALWAYS ? OMR_REASON_ALWAYS : OMR_REASON_NONE;
}

static void update_backlog(struct omr_client_device *device)
{
	uint64_t finished = omr_session_last_finished(device);

	/* The time is read second, so that it includes that of every finished kernel. */
	omr_backlog_update(&device->backlog, finished,
			   device->framer.channel->state->link.stats.kernel_time);
}

static bool is_throttled(const struct omr_request *request)
{
	const struct omr_client_device *device = request->device;

	return !request->message.wait && request->effect != OMR_EFFECT_NONE &&
	       omr_backlog_must_wait(&device->backlog, request->message.id,
				     device->framer.channel->state->link.stats.round_trip);
}

static bool add_to_backlog(struct omr_request *request)
{
	struct omr_backlog_work work = omr_request_work_of(&request->message);

	request->device->written |= work.launches || work.bytes;
	update_backlog(request->device);
	if (!omr_backlog_add(&request->device->backlog, &work, &request->call->err))
		return false;
	request->throttled = is_throttled(request);
	return !work.launches ||
	       omr_estimate_add_launch(request->device, &request->message, request->call->nowait,
				       &request->call->err);
}

bool omr_request_queue(struct omr_request *request)
{
	struct omr_client_device *device = request->device;
	struct omr_client_session *session = device->session;
	Omr__Request *message = &request->message;

	if (!omr_request_label(request, request->call->location, &message->location))
		return false;
	message->new_labels = (char **)request->new_labels.at;
	message->n_new_labels = request->new_labels.count;
	message->info = (uint32_t)session->settings.info;
	message->upload_size += bytes_in(&request->uploads);
	request->download_size = bytes_in(&request->downloads);
	request->reason = reason_to_wait(request);
	message->wait = request->reason != OMR_REASON_NONE;

	message->id = ++device->requests;
	request->order = ++session->requests;
	request->may_overlap = !LIST_EMPTY(&session->downloads);
	if (message->wait)
		request->reply_turn = device->replies_owed++;
	request->effect = omr_request_effect_of(message);
	return add_to_backlog(request) &&
	       (request->downloads.count == 0 || register_download(request));
}

static struct omr_shm *shm_of(const struct omr_request *request)
{
	return &request->device->session->link.shm;
}

static struct omr_stats *stats_of(const struct omr_request *request)
{
	return &request->device->session->stats;
}

/* Tells the stats that the request has reached a stage, as omr_stats_request() describes. */
static _Atomic uint64_t *record(const struct omr_request *request, enum omr_request_stage stage)
{
	struct omr_request_stats described = {request->device->number, &request->message,
					      request->download_size, request->kernel,
					      request->call->place};

	return omr_stats_request(stats_of(request), stage, &described);
}

static void end_wait(const struct omr_request *request, uint64_t began, enum omr_wait_reason reason)
{
	bool is_silent =
		reason == OMR_REASON_OUTPUT && stats_of(request)->output == request->output_before;

	omr_wait_end(request->device->session,
		     &(struct omr_wait){began, reason, request->call->place,
					request->download_began,
					.silent_call = is_silent ? request->printing_call : NULL});
}

static bool wait_until(struct omr_request *request, bool (*ready)(const struct omr_request *))
{
	for (;;) {
		uint32_t seen = omr_shm_events(shm_of(request));

		if (ready(request))
			return true;
		if (!omr_wait_sleep(request->device->session, OMR_OUTPUT_STDIO, seen,
				    &request->call->err))
			return false;
	}
}

static struct omr_range bounds_of(const omr_span_list *spans)
{
	struct omr_range bounds = {.begin = UINT64_MAX};

	for (size_t i = 0; i < spans->count; i++) {
		bounds.begin = omr_min(bounds.begin, spans->at[i].address);
		bounds.end = omr_max(bounds.end, omr_span_end(&spans->at[i]));
	}
	return bounds;
}

/* Returns true if spans may overlap. Long lists compare by bounds, at worst causing a wait. */
static bool overlap(const omr_span_list *left, const omr_span_list *right)
{
	enum {
		MAX_PAIRS = 4096
	};

	if (left->count * right->count > MAX_PAIRS) {
		struct omr_range a = bounds_of(left), b = bounds_of(right);

		return a.begin < b.end && b.begin < a.end;
	}
	for (size_t i = 0; i < left->count; i++)
		for (size_t j = 0; j < right->count; j++)
			if (left->at[i].address < omr_span_end(&right->at[j]) &&
			    right->at[j].address < omr_span_end(&left->at[i]))
				return true;
	return false;
}

/* Returns true once earlier downloads have written the bytes that this request sends or hashes. */
static bool host_bytes_are_final(const struct omr_request *request)
{
	const struct omr_download *other;
	bool final = true;

	omr_session_lock();
	LIST_FOREACH(other, &request->device->session->downloads, link)
		final = final &&
			(other->order >= request->order ||
			 (!overlap(&other->spans, &request->uploads) &&
			  !(request->hashes && overlap(&other->spans, &request->downloads))));
	omr_session_unlock();
	return final;
}

static bool is_next_to_send(const struct omr_request *request)
{
	return request->device->sent + 1 == request->message.id;
}

static bool is_next_to_receive(const struct omr_request *request)
{
	return request->device->replies_read == request->reply_turn;
}

/* Returns how many hashes fit. They only save traffic, so must not make a request too large. */
static size_t room_for_hashes(const struct omr_request *request)
{
	uint64_t limit = request->device->max_request_size;
	uint64_t used = omr__request__get_packed_size(&request->message) + FIELD_OVERHEAD;

	return omr_min(limit - omr_min(limit, used), MAX_HASH_BYTES) / sizeof(struct omr_hash);
}

/* Measuring a message costs as much as encoding it, so a plain construct gets a generous bound. */
static bool send_record(struct omr_framer *framer, const Omr__Request *message,
			struct omr_error *err)
{
	enum {
		PER_REQUEST = 1024,
		PER_ITEM = 256
	};
	bool is_plain = message->body_case == OMR__REQUEST__BODY_CONSTRUCT &&
			!message->n_new_labels && !message->host_hashes.len;
	size_t bound = is_plain ? PER_REQUEST + PER_ITEM * message->construct->n_items : SIZE_MAX;

	return bound <= OMR_MAX_FRAME
		       ? omr_framer_send_bounded(framer, OMR_FRAME_RECORD, &message->base, bound,
						 err)
		       : omr_framer_send_message(framer, OMR_FRAME_RECORD, &message->base, err);
}

static bool send_message(struct omr_request *request)
{
	struct omr_framer *framer = &request->device->framer;
	struct omr_error *err = &request->call->err;
	struct omr_block_hashes *hashes = &request->host_hashes;

	request->hashes = request->downloads.count && framer->channel->state->link.hash_downloads;
	if (!wait_until(request, is_next_to_send) ||
	    (request->may_overlap && !wait_until(request, host_bytes_are_final)))
		return false;
	if (framer->channel->state->closed)
		return omr_events_handle(request->device->session, OMR_OUTPUT_STDIO, err) &&
		       ((request->effect == OMR_EFFECT_NONE && !request->message.wait) ||
			omr_events_fail_closed(request->device, err));
	if (request->hashes) {
		omr_host_memory_touch(&request->downloads);
		if (!omr_span_io_hash_blocks(&request->downloads, room_for_hashes(request), hashes,
					     err))
			return false;
		request->message.host_hashes =
			(ProtobufCBinaryData){hashes->in_order.count * sizeof(struct omr_hash),
					      (uint8_t *)hashes->in_order.at};
	}
	record(request, OMR_REQUEST_SENDING);
	request->output_before = stats_of(request)->output;
	return send_record(framer, &request->message, err);
}

static void end_sending(struct omr_request *request)
{
	struct omr_client_device *device = request->device;

	record(request, OMR_REQUEST_SENT);
	if (device->stalled_at)
		end_wait(request, device->stalled_at, OMR_REASON_WINDOW);
	device->stalled_at = 0;
	device->sent = request->message.id;
	omr_shm_wake_app(shm_of(request));
	omr_shm_wake_relay(shm_of(request), request->message.wait);
	if (request->message.wait)
		request->wait_began = omr_stats_begin_wait(stats_of(request));
}

static bool upload(struct omr_request *request)
{
	struct omr_span_memory memory = omr_span_io_own_memory;

	memory.hashed = &request->host_hashes;
	memory.moved = record(request, OMR_REQUEST_UPLOADING);
	return omr_span_io_send(&request->device->framer, &request->uploads, &memory, NULL, 0,
				&request->call->err);
}

bool omr_request_send(struct omr_request *request)
{
	if (!send_message(request) || (request->uploads.count && !upload(request)))
		return false;
	end_sending(request);
	return true;
}

static bool download(struct omr_request *request)
{
	struct omr_client_device *device = request->device;
	struct omr_error *err = &request->call->err;
	struct omr_writable_pages pages = {0};
	struct omr_span_memory memory = omr_host_memory(&pages);
	struct omr_frame first;

	/* The progress meter starts at the first bytes; until then, kernels take the time. */
	if (!omr_framer_next(&device->framer, &first, err))
		return false;
	request->download_began = omr_now();
	memory.moved = record(request, OMR_REQUEST_DOWNLOADING);
	return omr_span_io_receive(&device->framer, &request->downloads, &memory, request->hashes,
				   err);
}

static bool device_has_caught_up(const struct omr_request *request)
{
	bool caught_up;

	omr_session_lock();
	update_backlog(request->device);
	caught_up = !is_throttled(request);
	omr_session_unlock();
	return caught_up || request->device->framer.channel->state->closed;
}

static bool wait_for_backlog(struct omr_request *request)
{
	uint64_t began = omr_stats_begin_wait(stats_of(request));

	omr_shm_wake_relay(shm_of(request), true);
	if (!wait_until(request, device_has_caught_up))
		return false;
	end_wait(request, began, OMR_REASON_QUEUE);
	return true;
}

bool omr_request_receive_operations(struct omr_request *request, const Omr__Reply **reply)
{
	return wait_until(request, is_next_to_receive) &&
	       (*reply = omr_framer_receive_record(&request->device->framer,
						   &omr__reply__descriptor, &request->call->err));
}

bool omr_request_receive(struct omr_request *request, const Omr__Reply **reply)
{
	struct omr_framer *framer = &request->device->framer;
	struct omr_error *err = &request->call->err;

	*reply = NULL;
	if (!request->message.wait)
		return !request->throttled || wait_for_backlog(request);
	if (!wait_until(request, is_next_to_receive) ||
	    (request->downloads.count && !download(request)) ||
	    !(*reply = omr_framer_receive_record(framer, &omr__reply__descriptor, err)))
		return false;
	if ((*reply)->id != request->message.id)
		return omr_fail(err, OMR_ERR_INVALID, "server %s answered the wrong request",
				request->device->server);
	record(request, OMR_REQUEST_ANSWERED);
	end_wait(request, request->wait_began, request->reason);
	return true;
}

void omr_request_finish(struct omr_request *request)
{
	struct omr_client_device *device = request->device;

	if (request->download) {
		omr_session_lock();
		LIST_REMOVE(request->download, link);
		omr_session_unlock();
		free(request->download);
	}
	if (request->message.id)
		omr_sync_watch_thread();
	if (request->message.wait) {
		device->answered = request->message.id;
		device->replies_read++;
		omr_shm_wake_app(shm_of(request));
	} else {
		omr_returned_early(&device->returned, request->message.id, request->effect,
				   request->call->nowait);
	}
	free(request->uploads.at);
	free(request->downloads.at);
	free(request->new_labels.at);
	free(request->host_hashes.in_order.at);
	free(request->host_hashes.by_address.at);
}

bool omr_request_await(struct omr_request *request)
{
	const Omr__Reply *reply;

	if (!omr_request_receive(request, &reply))
		return false;
	omr_request_finish(request);
	return true;
}

bool omr_request_run(struct omr_request *request)
{
	return omr_request_send(request) && omr_request_await(request);
}

bool omr_request_forward(struct omr_request *source, struct omr_request *sink)
{
	struct omr_error *err = &source->call->err;
	struct omr_frame frame;
	_Atomic uint64_t *moved;

	source->download_size = sink->message.upload_size;
	if (!omr_request_send(source) || !send_message(sink) ||
	    !wait_until(source, is_next_to_receive) ||
	    !omr_framer_next(&source->device->framer, &frame, err))
		return false;
	moved = record(sink, OMR_REQUEST_UPLOADING);
	for (uint64_t left = sink->message.upload_size, size; left; left -= size) {
		if (!omr_framer_next(&source->device->framer, &frame, err))
			return false;
		if (!omr_span_io_frame_size(&frame, &size) || size > left)
			return omr_fail(err, OMR_ERR_INVALID,
					"server %s sent the wrong number of bytes",
					source->device->server);
		if (!omr_span_io_forward(&sink->device->framer, &frame, size, err))
			return false;
		omr_framer_consume(&source->device->framer, &frame);
		if (moved)
			*moved += size;
	}
	end_sending(sink);
	return omr_request_await(source) && omr_request_await(sink);
}
