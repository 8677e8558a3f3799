#include "client/runtime/session/request.h"

#include <stdlib.h>

#include "client/runtime/deferral/request_effects.h"
#include "client/runtime/session/host_memory.h"

enum {
	MOST_HELD = OMR_MAX_RECORD / 4,
	FIELD_OVERHEAD = 8, /* protobuf's tag and length, at most */
};

/* On the heap, since other threads go on reading it if its exchange fails. */
struct omr_download {
	LIST_ENTRY(omr_download) link;
	uint64_t order;
	omr_span_list spans;
};

void omr_request_init(struct omr_request *exchange, struct omr_call *call,
		      struct omr_client_device *device)
{
	*exchange = (struct omr_request){call, device, .request = OMR__REQUEST__INIT};
}

bool omr_request_label(struct omr_request *exchange, const char *text, uint32_t *number)
{
	struct omr_labels *labels = &exchange->device->labels;
	struct omr_error *err = &exchange->call->err;
	uint32_t known = labels->count;

	*number = 0;
	return !text || (omr_labels_number(labels, text, number, err) &&
			 (*number <= known || omr_array_push(&exchange->new_labels, text, err)));
}

static bool announce_download(struct omr_request *exchange)
{
	exchange->download = malloc(sizeof(*exchange->download));
	if (!exchange->download)
		return omr_fail_memory(&exchange->call->err);
	*exchange->download =
		(struct omr_download){.order = exchange->order, .spans = exchange->downloads};
	LIST_INSERT_HEAD(&exchange->device->session->downloads, exchange->download, link);
	return true;
}

static uint64_t bytes_in(const omr_span_list *spans)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < spans->count; i++)
		bytes += omr_span_bytes(&spans->at[i]);
	return bytes;
}

static enum omr_wait_reason reason_to_wait(const struct omr_request *exchange)
{
	const struct omr_client_settings *settings = &exchange->device->session->settings;

	if (exchange->downloads.count)
		return OMR_REASON_DATA;
	if (exchange->reason)
		return exchange->reason;
	if (exchange->request.info)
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
			   device->port.channel->state->link_stats.kernel_time);
}

static bool holds_back(const struct omr_request *exchange)
{
	const struct omr_client_device *device = exchange->device;

	return !exchange->request.wait && exchange->stake != OMR_EFFECT_NONE &&
	       omr_backlog_must_wait(&device->backlog, exchange->request.id,
				     device->port.channel->state->link_stats.round_trip);
}

static bool add_to_backlog(struct omr_request *exchange)
{
	struct omr_backlog_work work = omr_request_work_of(&exchange->request);

	exchange->device->written |= work.launches || work.bytes;
	update_backlog(exchange->device);
	if (!omr_backlog_add(&exchange->device->backlog, &work, &exchange->call->err))
		return false;
	exchange->held_back = holds_back(exchange);
	return true;
}

bool omr_request_queue(struct omr_request *exchange)
{
	struct omr_client_device *device = exchange->device;
	struct omr_client_session *session = device->session;
	Omr__Request *request = &exchange->request;

	if (!omr_request_label(exchange, exchange->call->location, &request->location))
		return false;
	request->new_labels = (char **)exchange->new_labels.at;
	request->n_new_labels = exchange->new_labels.count;
	request->info = (uint32_t)session->settings.info;
	request->upload_size += bytes_in(&exchange->uploads);
	exchange->download_size = bytes_in(&exchange->downloads);
	exchange->reason = reason_to_wait(exchange);
	request->wait = exchange->reason != OMR_REASON_NONE;

	request->id = ++device->requests;
	exchange->order = ++session->exchanges;
	exchange->may_clash = !LIST_EMPTY(&session->downloads);
	if (request->wait)
		exchange->reply_turn = device->replies_owed++;
	exchange->stake = omr_request_effect_of(request);
	return add_to_backlog(exchange) &&
	       (exchange->downloads.count == 0 || announce_download(exchange));
}

static struct omr_shm *pipe_of(const struct omr_request *exchange)
{
	return &exchange->device->session->link.shm;
}

static bool await(struct omr_request *exchange, bool (*ready)(const struct omr_request *))
{
	for (;;) {
		uint32_t seen = omr_shm_events(pipe_of(exchange));

		if (ready(exchange))
			return true;
		if (!omr_wait_sleep(exchange->device->session, OMR_OUTPUT_STDIO, seen,
				    &exchange->call->err))
			return false;
	}
}

static struct omr_range hull_of(const omr_span_list *spans)
{
	struct omr_range hull = {.begin = UINT64_MAX};

	for (size_t i = 0; i < spans->count; i++) {
		hull.begin = omr_min(hull.begin, spans->at[i].address);
		hull.end = omr_max(hull.end, omr_span_end(&spans->at[i]));
	}
	return hull;
}

/* Long lists are judged by their bounds, which can only make a thread wait without need. */
static bool overlap(const omr_span_list *left, const omr_span_list *right)
{
	enum {
		MOST_PAIRS = 4096
	};

	if (left->count * right->count > MOST_PAIRS) {
		struct omr_range a = hull_of(left), b = hull_of(right);

		return a.begin < b.end && b.begin < a.end;
	}
	for (size_t i = 0; i < left->count; i++)
		for (size_t j = 0; j < right->count; j++)
			if (left->at[i].address < omr_span_end(&right->at[j]) &&
			    right->at[j].address < omr_span_end(&left->at[i]))
				return true;
	return false;
}

/* Bytes that another thread's download has yet to write are not the ones to send, or to hash. */
static bool host_bytes_are_final(const struct omr_request *exchange)
{
	const struct omr_download *other;
	bool final = true;

	omr_session_lock();
	LIST_FOREACH(other, &exchange->device->session->downloads, link)
		final = final &&
			(other->order >= exchange->order ||
			 (!overlap(&other->spans, &exchange->uploads) &&
			  !(exchange->hashes && overlap(&other->spans, &exchange->downloads))));
	omr_session_unlock();
	return final;
}

static bool is_next_to_send(const struct omr_request *exchange)
{
	return exchange->device->sent + 1 == exchange->request.id;
}

static bool is_next_to_receive(const struct omr_request *exchange)
{
	return exchange->device->replies_taken == exchange->reply_turn;
}

static void record_request(const struct omr_request *exchange)
{
	const Omr__Request *request = &exchange->request;
	struct omr_request_info facts = {request->id, request->upload_size, exchange->download_size,
					 .is_image = request->body_case == OMR__REQUEST__BODY_LOAD};

	omr_reporter_send_request(exchange->device, &facts, exchange->kernel,
				  exchange->call->location);
}

/* Hashes only spare bytes, so they must never be what makes a request too large. */
static size_t room_for_hashes(const struct omr_request *exchange)
{
	uint64_t announced = exchange->device->max_request_size;
	uint64_t limit = announced ? omr_min(announced, OMR_MAX_RECORD) : OMR_MAX_RECORD;
	uint64_t used = omr__request__get_packed_size(&exchange->request) + FIELD_OVERHEAD;

	return omr_min(limit - omr_min(limit, used), MOST_HELD) / sizeof(struct omr_hash);
}

static bool send_request(struct omr_request *exchange)
{
	struct omr_framer *port = &exchange->device->port;
	struct omr_error *err = &exchange->call->err;
	omr_hash_list host_hashes = {0};
	bool ok;

	exchange->hashes = exchange->downloads.count && port->channel->state->hash_downloads;
	if (!await(exchange, is_next_to_send) ||
	    (exchange->may_clash && !await(exchange, host_bytes_are_final)))
		return false;
	if (port->channel->state->closed)
		return omr_events_handle(exchange->device->session, OMR_OUTPUT_STDIO, err) &&
		       ((exchange->stake == OMR_EFFECT_NONE && !exchange->request.wait) ||
			omr_events_fail_closed(exchange->device, err));
	if (exchange->hashes)
		omr_host_memory_touch(&exchange->downloads);
	ok = !exchange->hashes ||
	     omr_span_io_hash_blocks(&exchange->downloads, room_for_hashes(exchange), &host_hashes,
				     err);
	exchange->request.host_hashes = (ProtobufCBinaryData){
		host_hashes.count * sizeof(*host_hashes.at), (uint8_t *)host_hashes.at};
	record_request(exchange);
	ok = ok && omr_framer_send_message(port, OMR_FRAME_RECORD, &exchange->request.base, err);
	free(host_hashes.at);
	return ok;
}

static void yield_sending(struct omr_request *exchange)
{
	struct omr_client_device *device = exchange->device;

	omr_progress_end_upload(device);
	if (device->stalled_at)
		omr_wait_end(device->session, device->stalled_at, OMR_REASON_WINDOW,
			     exchange->call->location);
	device->stalled_at = 0;
	device->sent = exchange->request.id;
	omr_shm_wake_app(pipe_of(exchange));
	omr_shm_wake_relay(pipe_of(exchange), exchange->request.wait);
	if (exchange->request.wait)
		exchange->wait_began = omr_wait_begin(device->session);
}

static bool upload(struct omr_request *exchange)
{
	struct omr_span_memory memory = omr_span_io_own_memory;

	memory.moved = omr_progress_begin_upload(exchange->device, exchange->request.upload_size);
	return omr_span_io_send(&exchange->device->port, &exchange->uploads, &memory, NULL, 0,
				&exchange->call->err);
}

bool omr_request_send(struct omr_request *exchange)
{
	if (!send_request(exchange) || (exchange->uploads.count && !upload(exchange)))
		return false;
	yield_sending(exchange);
	return true;
}

static bool download(struct omr_request *exchange)
{
	struct omr_client_device *device = exchange->device;
	struct omr_error *err = &exchange->call->err;
	struct omr_writable_pages pages = {0};
	struct omr_span_memory memory = omr_host_memory(&pages);
	struct omr_frame first;

	/* Until the first bytes come, it is kernels that take the time. */
	if (!omr_framer_next(&device->port, &first, err))
		return false;
	memory.moved = omr_progress_begin_download(device, exchange->download_size);
	return omr_span_io_receive(&device->port, &exchange->downloads, &memory, exchange->hashes,
				   err);
}

static bool device_has_caught_up(const struct omr_request *exchange)
{
	bool caught_up;

	omr_session_lock();
	update_backlog(exchange->device);
	caught_up = !holds_back(exchange);
	omr_session_unlock();
	return caught_up || exchange->device->port.channel->state->closed;
}

static bool await_backlog(struct omr_request *exchange)
{
	struct omr_client_session *session = exchange->device->session;
	uint64_t began = omr_wait_begin(session);

	omr_shm_wake_relay(pipe_of(exchange), true);
	if (!await(exchange, device_has_caught_up))
		return false;
	omr_wait_end(session, began, OMR_REASON_QUEUE, exchange->call->location);
	return true;
}

bool omr_request_receive(struct omr_request *exchange, const Omr__Reply **reply)
{
	struct omr_framer *port = &exchange->device->port;
	struct omr_error *err = &exchange->call->err;

	*reply = NULL;
	if (!exchange->request.wait)
		return !exchange->held_back || await_backlog(exchange);
	if (!await(exchange, is_next_to_receive) ||
	    (exchange->downloads.count && !download(exchange)) ||
	    !(*reply = omr_framer_receive_record(port, &omr__reply__descriptor, err)))
		return false;
	if ((*reply)->id != exchange->request.id)
		return omr_fail(err, OMR_ERR_INVALID, "server %s answered the wrong request",
				exchange->device->server);
	if (exchange->download_size)
		omr_reporter_send_received(exchange->device, exchange->request.id);
	omr_wait_end(exchange->device->session, exchange->wait_began, exchange->reason,
		     exchange->call->location);
	return true;
}

void omr_request_finish(struct omr_request *exchange)
{
	struct omr_client_device *device = exchange->device;

	if (exchange->download) {
		omr_session_lock();
		LIST_REMOVE(exchange->download, link);
		omr_session_unlock();
		free(exchange->download);
	}
	if (exchange->request.id)
		omr_sync_watch_thread();
	if (exchange->request.wait) {
		device->answered = exchange->request.id;
		device->replies_taken++;
		omr_shm_wake_app(pipe_of(exchange));
	} else {
		omr_returned_early(device, exchange->request.id, exchange->stake,
				   exchange->call->nowait);
	}
	free(exchange->uploads.at);
	free(exchange->downloads.at);
	free(exchange->new_labels.at);
}

bool omr_request_await(struct omr_request *exchange)
{
	const Omr__Reply *reply;

	if (!omr_request_receive(exchange, &reply))
		return false;
	omr_request_finish(exchange);
	return true;
}

bool omr_request_run(struct omr_request *exchange)
{
	return omr_request_send(exchange) && omr_request_await(exchange);
}

bool omr_request_forward(struct omr_request *source, struct omr_request *sink)
{
	struct omr_error *err = &source->call->err;
	struct omr_frame frame;
	_Atomic uint64_t *moved;

	source->download_size = sink->request.upload_size;
	if (!omr_request_send(source) || !send_request(sink) ||
	    !await(source, is_next_to_receive) ||
	    !omr_framer_next(&source->device->port, &frame, err))
		return false;
	moved = omr_progress_begin_upload(sink->device, sink->request.upload_size);
	for (uint64_t left = sink->request.upload_size, size; left; left -= size) {
		if (!omr_framer_next(&source->device->port, &frame, err))
			return false;
		if (!omr_span_io_frame_size(&frame, &size) || size > left)
			return omr_fail(err, OMR_ERR_INVALID,
					"server %s sent the wrong number of bytes",
					source->device->server);
		if (!omr_framer_send_frame(&sink->device->port, frame.kind, frame.bytes, frame.size,
					   err))
			return false;
		omr_framer_consume(&source->device->port, &frame);
		if (moved)
			*moved += size;
	}
	yield_sending(sink);
	return omr_request_await(source) && omr_request_await(sink);
}
