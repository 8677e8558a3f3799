#include "client/runtime/session/copy.h"

#include <stdlib.h>
#include <string.h>

#include "client/runtime/session/device_images.h"

struct encoded {
	OMR_ARRAY(Omr__Span) spans;
	OMR_ARRAY(Omr__Span *) pointers;
	Omr__Access access;
};

struct mover {
	struct omr_call call;
	struct omr_copy_args *move;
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

static void prepare_write(struct mover *mover, struct omr_request *exchange)
{
	omr_request_init(exchange, &mover->call, mover->to);
	exchange->request.body_case = OMR__REQUEST__BODY_WRITE;
	exchange->request.write = &mover->written.access;
}

static void prepare_read(struct mover *mover, struct omr_request *exchange)
{
	omr_request_init(exchange, &mover->call, mover->from);
	exchange->request.body_case = OMR__REQUEST__BODY_READ;
	exchange->request.read = &mover->read.access;
	exchange->reason = OMR_REASON_DATA;
}

static omr_span_list take(omr_span_list *spans)
{
	omr_span_list taken = *spans;

	*spans = (omr_span_list){0};
	return taken;
}

static bool upload(struct mover *mover)
{
	struct omr_request exchange;

	prepare_write(mover, &exchange);
	exchange.uploads = take(&mover->move->from.spans);
	return omr_device_images_queue(&exchange) && omr_request_run(&exchange);
}

static bool download(struct mover *mover)
{
	struct omr_request exchange;

	prepare_read(mover, &exchange);
	exchange.downloads = take(&mover->move->to.spans);
	return omr_device_images_queue(&exchange) && omr_request_run(&exchange);
}

static bool copy_within_device(struct mover *mover)
{
	Omr__Copy copy = OMR__COPY__INIT;
	struct omr_request exchange;

	copy.to = mover->written.access.spans;
	copy.from = mover->read.access.spans;
	copy.n_to = copy.n_from = mover->written.access.n_spans;
	omr_request_init(&exchange, &mover->call, mover->to);
	exchange.request.body_case = OMR__REQUEST__BODY_COPY;
	exchange.request.copy = &copy;
	return omr_device_images_queue(&exchange) && omr_request_run(&exchange);
}

/* One step for both queues, or two opposite copies could each wait for the other. */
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

static bool copy_between_servers(struct mover *mover)
{
	const omr_span_list *spans = &mover->move->to.spans;
	struct omr_request source, sink;

	prepare_read(mover, &source);
	prepare_write(mover, &sink);
	for (size_t i = 0; i < spans->count; i++)
		sink.request.upload_size += omr_span_bytes(&spans->at[i]);
	return queue_both(&source, &sink) && omr_request_forward(&source, &sink);
}

struct seat {
	size_t server;
	uint32_t channel;
};

static struct seat seat_of(const struct omr_client_device *device)
{
	const struct omr_link *link = &device->session->link;
	struct seat seat = {0, (uint32_t)(device->port.channel - link->shm.channels)};

	while (seat.channel >= link->startup_reply->servers[seat.server]->welcome->n_devices)
		seat.channel -=
			(uint32_t)link->startup_reply->servers[seat.server++]->welcome->n_devices;
	return seat;
}

static void describe_half(const struct mover *mover, const struct encoded *side,
			  Omr__PeerCopy *half)
{
	omr__peer_copy__init(half);
	half->spans = side->access.spans;
	half->n_spans = side->access.n_spans;
	half->from_channel = seat_of(mover->from).channel;
	half->to_channel = seat_of(mover->to).channel;
}

static bool copy_within_server(struct mover *mover)
{
	struct omr_request source, sink;
	Omr__PeerCopy send, receive;

	omr_request_init(&source, &mover->call, mover->from);
	source.request.body_case = OMR__REQUEST__BODY_SEND;
	source.request.send = &send;
	omr_request_init(&sink, &mover->call, mover->to);
	sink.request.body_case = OMR__REQUEST__BODY_RECEIVE;
	sink.request.receive = &receive;
	describe_half(mover, &mover->read, &send);
	describe_half(mover, &mover->written, &receive);
	if (!queue_both(&source, &sink))
		return false;
	send.copy_id = receive.copy_id = sink.request.id;
	/* Neither can finish until both have been sent. */
	return omr_request_send(&source) && omr_request_run(&sink) && omr_request_await(&source);
}

static void copy_locally(const struct omr_copy_args *move)
{
	for (size_t i = 0; i < move->to.spans.count; i++) {
		const struct omr_span *to = &move->to.spans.at[i], *from = &move->from.spans.at[i];

		for (uint64_t run = 0; run <= to->repeats; run++)
			memmove((void *)(to->address + run * to->stride),
				(const void *)(from->address + run * from->stride), to->size);
	}
}

static bool copy(struct mover *mover)
{
	struct omr_error *err = &mover->call.err;

	mover->from = omr_call_routine_device(&mover->call, mover->move->from.device);
	if (!mover->to && !mover->from) {
		copy_locally(mover->move);
		return true;
	}
	if ((mover->to && !encode(&mover->move->to.spans, &mover->written, err)) ||
	    (mover->from && !encode(&mover->move->from.spans, &mover->read, err)))
		return false;
	if (!mover->from)
		return upload(mover);
	if (!mover->to)
		return download(mover);
	if (mover->to == mover->from)
		return copy_within_device(mover);
	return seat_of(mover->to).server == seat_of(mover->from).server
		       ? copy_within_server(mover)
		       : copy_between_servers(mover);
}

static bool fill(struct mover *mover)
{
	const struct omr_span *span = mover->move->to.spans.at;
	Omr__Fill message = OMR__FILL__INIT;
	struct omr_request exchange;

	if (!mover->to) {
		memset((void *)span->address, mover->move->byte, span->size);
		return true;
	}
	message.address = span->address;
	message.size = span->size;
	message.byte = mover->move->byte;
	omr_request_init(&exchange, &mover->call, mover->to);
	exchange.request.body_case = OMR__REQUEST__BODY_FILL;
	exchange.request.fill = &message;
	return omr_device_images_queue(&exchange) && omr_request_run(&exchange);
}

void omr_copy_run(struct omr_copy_args *move, bool nowait)
{
	struct mover mover = {.move = move};

	omr_call_begin(&mover.call, move->routine);
	mover.call.nowait = nowait;
	mover.to = omr_call_routine_device(&mover.call, move->to.device);
	omr_call_end(&mover.call, move->to.spans.count == 0 || (move->fills ? fill : copy)(&mover));
	free(mover.written.spans.at);
	free(mover.written.pointers.at);
	free(mover.read.spans.at);
	free(mover.read.pointers.at);
	free(move->to.spans.at);
	free(move->from.spans.at);
}
