/*
 * Peer copies: copies between two devices of one session, through the receiver's shared buffer.
 *
 * The receiver publishes the copy's id when its queue reaches the copy, and only then does the
 * sender write, so a buffer has one writer at a time. The client queues both sides in one step, so
 * copies are in the same order on all devices and their waits cannot form a cycle.
 */
#include <inttypes.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "server/common/peer_copy_shm.h"
#include "server/worker/requests/handlers.h"
#include "server/worker/session/pending_launches.h"

/* No futex rings when a worker withdraws or the session ends. */
#define PATIENCE (50 * OMR_MILLISECOND)

enum {
	PIECE = OMR_PEER_COPY_BUFFER_SIZE / 8 /* so that both devices work at once */
};

/* This worker's half of one copy. */
struct half {
	struct omr_worker *worker;
	const Omr__PeerCopy *handover;
	bool sends;
	uint32_t own, other; /* channels */
	struct omr_peer_copy_buffer *inbox;
	struct omr_cursor cursor;
	uint64_t size, done;
};

static struct omr_peer_copy_shm *inboxes; /* mapped at the first copy */
static size_t inbox_count;
static bool aborted;

void omr_peer_copy_abort_all(const struct omr_worker *worker)
{
	const Omr__Request *request = worker->request;

	aborted = true;
	if (request && request->body_case == OMR__REQUEST__BODY_SEND)
		omr_peer_copy_shm_abort(OMR_PEER_COPY_FD, request->send->from_channel);
	if (request && request->body_case == OMR__REQUEST__BODY_RECEIVE)
		omr_peer_copy_shm_abort(OMR_PEER_COPY_FD, request->receive->to_channel);
}

static bool map_inboxes(struct omr_error *err)
{
	void *memory = MAP_FAILED;
	struct stat file;

	if (fstat(OMR_PEER_COPY_FD, &file) == 0)
		memory = mmap(NULL, (size_t)file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED,
			      OMR_PEER_COPY_FD, 0);
	if (memory == MAP_FAILED)
		return omr_fail_errno(
			err, "the worker cannot map the memory for copies between devices");
	inboxes = memory;
	inbox_count = (size_t)file.st_size / sizeof(struct omr_peer_copy_buffer);
	return true;
}

static bool abandon(struct omr_error *err)
{
	return omr_fail(err, OMR_ERR_ABANDONED,
			"the copy was abandoned, because one of its two devices has failed");
}

static void ring_other(const struct half *half)
{
	_Atomic uint32_t *futex = &inboxes->at[half->other].futex;

	++*futex;
	syscall(SYS_futex, futex, FUTEX_WAKE, 1, NULL, NULL, 0);
}

static bool await(const struct half *half, bool (*ready)(const struct half *),
		  struct omr_error *err)
{
	_Atomic uint32_t *futex = &inboxes->at[half->own].futex;
	struct timespec patience = omr_timespec(PATIENCE);

	for (;;) {
		uint32_t seen = *futex;
		/* Read first: what the other did before it withdrew still counts. */
		bool hopeless = inboxes->aborted[half->other] ||
				half->worker->framer.channel->state->closed;

		if (ready(half))
			return true;
		if (hopeless)
			return abandon(err);
		syscall(SYS_futex, futex, FUTEX_WAIT, seen, &patience, NULL, 0);
	}
}

static bool is_expected(const struct half *half)
{
	return half->inbox->copy_id >= half->handover->copy_id;
}

/* Where the next piece ends. The size of an inbox is a multiple of PIECE, so no piece wraps. */
static uint64_t piece_end(const struct half *half)
{
	return omr_min(half->done + PIECE, half->size);
}

static bool has_room(const struct half *half)
{
	return piece_end(half) <= half->inbox->read + OMR_PEER_COPY_BUFFER_SIZE;
}

static bool has_arrived(const struct half *half)
{
	return piece_end(half) <= half->inbox->written;
}

static bool move_piece(struct half *half, struct omr_error *err)
{
	const struct omr_backend *backend = half->worker->backend;
	struct omr_device *device = half->worker->device;

	for (uint64_t end = piece_end(half), size; half->done < end; half->done += size) {
		uint8_t *bytes = half->inbox->bytes + half->done % OMR_PEER_COPY_BUFFER_SIZE;
		uint64_t address, run = omr_cursor_run(&half->cursor, &address);

		size = omr_min(run, end - half->done);
		if (half->sends ? !backend->read(device, bytes, address, size, run - size, err)
				: !backend->write(device, address, bytes, size, err))
			return false;
		omr_cursor_advance(&half->cursor, size);
	}
	return true;
}

static bool move_all(struct half *half, struct omr_error *err)
{
	while (half->done < half->size) {
		if (!await(half, half->sends ? has_room : has_arrived, err) ||
		    !move_piece(half, err))
			return false;
		*(half->sends ? &half->inbox->written : &half->inbox->read) = half->done;
		ring_other(half);
	}
	return true;
}

static bool prepare(struct half *half, struct omr_error *err)
{
	struct omr_worker *worker = half->worker;
	const Omr__PeerCopy *handover = half->handover;

	if (aborted)
		return abandon(err);
	if (!omr_worker_expect(worker, 0, false, err) || (!inboxes && !map_inboxes(err)) ||
	    !omr_memory_add_spans(worker, handover->spans, handover->n_spans, &half->size, err))
		return false;
	if (half->own >= inbox_count || half->other >= inbox_count || half->own == half->other ||
	    handover->copy_id == 0 || half->size == 0)
		return omr_fail(err, OMR_ERR_INVALID,
				"a copy between devices needs two of this server's channels, a "
				"ticket and at least one byte");
	half->inbox = &inboxes->at[handover->to_channel];
	half->cursor = omr_cursor_start(&worker->spans);
	/* The wait may be long, so earlier kernels' output, faults and progress go out first. */
	return omr_pending_launches_check(worker, true, err);
}

bool omr_serve_send(struct omr_worker *worker, struct omr_error *err)
{
	const Omr__PeerCopy *send = worker->request->send;
	struct half half = {worker, send, true, send->from_channel, .other = send->to_channel};

	if (!prepare(&half, err) || !await(&half, is_expected, err))
		return false;
	if (half.inbox->copy_id != send->copy_id || half.inbox->size != half.size)
		return omr_fail(err, OMR_ERR_INVALID,
				"channel %u does not expect %" PRIu64 " bytes with ticket %" PRIu64,
				half.other, half.size, send->copy_id);
	return move_all(&half, err);
}

bool omr_serve_receive(struct omr_worker *worker, struct omr_error *err)
{
	const Omr__PeerCopy *receive = worker->request->receive;
	struct half half = {worker, receive, false, receive->to_channel,
			    .other = receive->from_channel};

	if (!prepare(&half, err))
		return false;
	half.inbox->written = half.inbox->read = 0;
	half.inbox->size = half.size;
	half.inbox->copy_id = receive->copy_id;
	ring_other(&half);
	return move_all(&half, err);
}
