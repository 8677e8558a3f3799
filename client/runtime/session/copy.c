#include "client/runtime/session/copy.h"

#include <stdlib.h>
#include <string.h>

#include "client/runtime/session/device_images.h"
#include "client/runtime/stats/downloads.h"

struct encoded {
	OMR_ARRAY(Omr__Span) spans;
	OMR_ARRAY(Omr__Span *) pointers;
	Omr__Access access;
};

struct copy_state {
	struct omr_call call;
	struct omr_copy_args *args;
	struct omr_client_device *to, *from; /* NULL for the program's memory */
	struct encoded written, read;
};

static bool encode(const omr_span_list *spans, struct encoded *encoded, struct omr_error *err)
{
	if (!omr_array_reserve(&encoded->spans, spans->count, err) ||
	    !omr_array_reserve(&encoded->pointers, spans->count, err))
		return false;
	for (size_t i = 0; i < spans->count; i++) {
		Omr__Span *span = encoded->pointers.at[i] = &encoded->spans.at[i];

		omr__span__init(span);
		span->address = spans->at[i].address;
		span->size = spans->at[i].size;
		span->repeats = spans->at[i].repeats;
		span->stride = spans->at[i].stride;
	}
	omr__access__init(&encoded->access);
	encoded->access.spans = encoded->pointers.at;
	encoded->access.n_spans = spans->count;
	return true;
}

/* Describes an upload or a download for an OMPT tool. */
static struct omr_operation operation_of(const struct copy_state *state)
{
	const omr_span_list *to = &state->args->to.spans, *from = &state->args->from.spans;
	struct omr_operation operation = {
		state->to ? OMR_OPERATION_UPLOAD : OMR_OPERATION_DOWNLOAD,
		.host = (state->to ? from : to)->at->address,
		.device = (state->to ? to : from)->at->address,
	};

	for (size_t i = 0; i < to->count; i++)
		operation.size += omr_span_bytes(&to->at[i]);
	return operation;
}

/* Uploads or downloads. The request takes over the spans that are in the program's memory. */
static bool transfer(struct copy_state *state)
{
	struct omr_copy_operand *host = state->to ? &state->args->from : &state->args->to;
	struct omr_operation operation = operation_of(state);
	struct omr_request request;
	struct omr_ompt_region none;

	if (state->to) {
		omr_request_init(&request, &state->call, state->to, OMR__REQUEST__BODY_WRITE,
				 &state->written.access);
		request.uploads = host->spans;
	} else {
		omr_request_init(&request, &state->call, state->from, OMR__REQUEST__BODY_READ,
				 &state->read.access);
		request.downloads = host->spans;
	}
	host->spans = (omr_span_list){0};
	if (!omr_device_images_prepare_tool(&state->call, request.device, &none))
		return false;
	request.reason = omr_ompt_is_active() ? OMR_REASON_TOOL : OMR_REASON_NONE;
	omr_ompt_begin_operation(&none, &operation);
	if (!omr_device_images_queue(&request) || !omr_request_run(&request))
		return false;
	omr_ompt_end_operation(&none, &operation);
	if (!state->to)
		omr_downloads_report_copy(operation.size, &request.device->session->stats.reporter,
					  state->call.place);
	return true;
}

static bool copy_within_device(struct copy_state *state)
{
	Omr__Copy copy = OMR__COPY__INIT;

	copy.to = state->written.access.spans;
	copy.from = state->read.access.spans;
	copy.n_to = copy.n_from = state->written.access.n_spans;
	return omr_device_images_run(&state->call, state->to, OMR__REQUEST__BODY_COPY, &copy,
				     OMR_REASON_NONE);
}

/* Queues both requests in one step. Otherwise two opposite copies could wait for each other. */
static bool queue_both(struct omr_request *source, struct omr_request *sink)
{
	bool ok;

	if (!omr_device_images_lock(source->call, source->device))
		return false;
	omr_session_unlock();
	if (!omr_device_images_lock(sink->call, sink->device))
		return false;
	ok = omr_request_queue(source) && omr_request_queue(sink);
	omr_session_unlock();
	return ok;
}

static bool copy_between_servers(struct copy_state *state)
{
	const omr_span_list *spans = &state->args->to.spans;
	struct omr_request source, sink;

	omr_request_init(&source, &state->call, state->from, OMR__REQUEST__BODY_READ,
			 &state->read.access);
	omr_request_init(&sink, &state->call, state->to, OMR__REQUEST__BODY_WRITE,
			 &state->written.access);
	source.reason = OMR_REASON_DATA;
	for (size_t i = 0; i < spans->count; i++)
		sink.message.upload_size += omr_span_bytes(&spans->at[i]);
	return queue_both(&source, &sink) && omr_request_forward(&source, &sink);
}

struct server_channel {
	size_t server;
	uint32_t channel;
};

static struct server_channel server_channel_of(const struct omr_client_device *device)
{
	const struct omr_link *link = &device->session->link;
	struct server_channel found = {0, (uint32_t)(device->framer.channel - link->shm.channels)};

	while (found.channel >= link->startup_reply->servers[found.server]->welcome->n_devices)
		found.channel -=
			(uint32_t)link->startup_reply->servers[found.server++]->welcome->n_devices;
	return found;
}

static void describe_peer_copy(const struct copy_state *state, const struct encoded *encoded,
			       Omr__PeerCopy *message)
{
	omr__peer_copy__init(message);
	message->spans = encoded->access.spans;
	message->n_spans = encoded->access.n_spans;
	message->from_channel = server_channel_of(state->from).channel;
	message->to_channel = server_channel_of(state->to).channel;
}

static bool copy_within_server(struct copy_state *state)
{
	struct omr_request source, sink;
	Omr__PeerCopy send, receive;

	omr_request_init(&source, &state->call, state->from, OMR__REQUEST__BODY_SEND, &send);
	omr_request_init(&sink, &state->call, state->to, OMR__REQUEST__BODY_RECEIVE, &receive);
	describe_peer_copy(state, &state->read, &send);
	describe_peer_copy(state, &state->written, &receive);
	if (!queue_both(&source, &sink))
		return false;
	send.copy_id = receive.copy_id = sink.message.id;
	/* Neither request can finish until both have been sent. */
	return omr_request_send(&source) && omr_request_run(&sink) && omr_request_await(&source);
}

static void copy_locally(const struct omr_copy_args *args)
{
	for (size_t i = 0; i < args->to.spans.count; i++) {
		const struct omr_span *to = &args->to.spans.at[i], *from = &args->from.spans.at[i];

		for (uint64_t run = 0; run <= to->repeats; run++)
			memmove((void *)(to->address + run * to->stride),
				(const void *)(from->address + run * from->stride), to->size);
	}
}

static bool copy(struct copy_state *state)
{
	struct omr_error *err = &state->call.err;

	state->from = omr_call_routine_device(&state->call, state->args->from.device);
	if (!state->to && !state->from) {
		copy_locally(state->args);
		return true;
	}
	if ((state->to && !encode(&state->args->to.spans, &state->written, err)) ||
	    (state->from && !encode(&state->args->from.spans, &state->read, err)))
		return false;
	if (!state->from || !state->to)
		return transfer(state);
	omr_ompt_report_copy(state->from->number, state->args->from.spans.at->address,
			     state->to->number, state->args->to.spans.at->address,
			     operation_of(state).size, state->call.caller);
	if (state->to == state->from)
		return copy_within_device(state);
	return server_channel_of(state->to).server == server_channel_of(state->from).server
		       ? copy_within_server(state)
		       : copy_between_servers(state);
}

static bool fill(struct copy_state *state)
{
	const struct omr_span *span = state->args->to.spans.at;
	Omr__Fill message = OMR__FILL__INIT;

	if (!state->to) {
		memset((void *)span->address, state->args->byte, span->size);
		return true;
	}
	message.address = span->address;
	message.size = span->size;
	message.byte = state->args->byte;
	return omr_device_images_run(&state->call, state->to, OMR__REQUEST__BODY_FILL, &message,
				     OMR_REASON_NONE);
}

void omr_copy_run(struct omr_copy_args *args, bool nowait)
{
	struct copy_state state = {.args = args};

	state.to = omr_call_begin_routine(&state.call, args->routine, args->to.device);
	state.call.nowait = nowait;
	omr_call_end(&state.call, args->to.spans.count == 0 || (args->fills ? fill : copy)(&state));
	free(state.written.spans.at);
	free(state.written.pointers.at);
	free(state.read.spans.at);
	free(state.read.pointers.at);
	free(args->to.spans.at);
	free(args->from.spans.at);
}
