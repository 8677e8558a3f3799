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

/* A wait polls at this interval, as nothing wakes it when a worker aborts or the session ends. */
#define ABORT_POLL (50 * OMR_MILLISECOND)

enum {
	PIECE = OMR_PEER_COPY_BUFFER_SIZE / 8 /* so that both devices work at once */
};

/* This worker's side of one copy. */
struct copy_side {
	struct omr_worker *worker;
	const Omr__PeerCopy *copy;
	bool sends;
	uint32_t own, other; /* channels */
	struct omr_peer_copy_buffer *buffer;
	struct omr_cursor cursor;
	uint64_t size, done;
};

static struct omr_peer_copy_shm *shared; /* mapped at the first copy */
static size_t buffer_count;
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

static bool map_buffers(struct omr_error *err)
{
	void *memory = MAP_FAILED;
	struct stat file;

	if (fstat(OMR_PEER_COPY_FD, &file) == 0)
		memory = mmap(NULL, (size_t)file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED,
			      OMR_PEER_COPY_FD, 0);
	if (memory == MAP_FAILED)
		return omr_fail_errno(
			err, "the worker cannot map the memory for copies between devices");
	shared = memory;
	buffer_count = (size_t)file.st_size / sizeof(struct omr_peer_copy_buffer);
	return true;
}

static bool fail_aborted(struct omr_error *err)
{
	return omr_fail(err, OMR_ERR_ABANDONED,
			"the copy was abandoned, because one of its two devices has failed");
}

static void wake_other(const struct copy_side *side)
{
	_Atomic uint32_t *futex = &shared->at[side->other].futex;

	++*futex;
	syscall(SYS_futex, futex, FUTEX_WAKE, 1, NULL, NULL, 0);
}

static bool wait_until(const struct copy_side *side, bool (*ready)(const struct copy_side *),
		       struct omr_error *err)
{
	_Atomic uint32_t *futex = &shared->at[side->own].futex;
	struct timespec timeout = omr_timespec(ABORT_POLL);

	for (;;) {
		uint32_t seen = *futex;
		/* This is read before ready(), as the other side may finish and then abort. */
		bool given_up =
			shared->aborted[side->other] || side->worker->framer.channel->state->closed;

		if (ready(side))
			return true;
		if (given_up)
			return fail_aborted(err);
		syscall(SYS_futex, futex, FUTEX_WAIT, seen, &timeout, NULL, 0);
	}
}

static bool is_expected(const struct copy_side *side)
{
	return side->buffer->copy_id >= side->copy->copy_id;
}

/* Returns where the next piece ends. A buffer's size is a multiple of PIECE, so no piece wraps. */
static uint64_t piece_end(const struct copy_side *side)
{
	return omr_min(side->done + PIECE, side->size);
}

static bool has_room(const struct copy_side *side)
{
	return piece_end(side) <= side->buffer->read + OMR_PEER_COPY_BUFFER_SIZE;
}

static bool has_arrived(const struct copy_side *side)
{
	return piece_end(side) <= side->buffer->written;
}

static bool move_piece(struct copy_side *side, struct omr_error *err)
{
	const struct omr_backend *backend = side->worker->backend;

	for (uint64_t end = piece_end(side), size; side->done < end; side->done += size) {
		uint8_t *bytes = side->buffer->bytes + side->done % OMR_PEER_COPY_BUFFER_SIZE;
		uint64_t address, run = omr_cursor_run(&side->cursor, &address);

		size = omr_min(run, end - side->done);
		if (side->sends ? !backend->read(bytes, address, size, run - size, err)
				: !backend->write(address, bytes, size, err))
			return false;
		omr_cursor_advance(&side->cursor, size);
	}
	return true;
}

static bool move_all(struct copy_side *side, struct omr_error *err)
{
	while (side->done < side->size) {
		if (!wait_until(side, side->sends ? has_room : has_arrived, err) ||
		    !move_piece(side, err))
			return false;
		*(side->sends ? &side->buffer->written : &side->buffer->read) = side->done;
		wake_other(side);
	}
	return true;
}

static bool prepare(struct copy_side *side, struct omr_error *err)
{
	struct omr_worker *worker = side->worker;
	const Omr__PeerCopy *copy = side->copy;

	if (aborted)
		return fail_aborted(err);
	if ((!shared && !map_buffers(err)) ||
	    !omr_memory_add_spans(worker, copy->spans, copy->n_spans, &side->size, err))
		return false;
	if (side->own >= buffer_count || side->other >= buffer_count || side->own == side->other ||
	    copy->copy_id == 0 || side->size == 0)
		return omr_fail(err, OMR_ERR_INVALID,
				"a copy between devices needs two of this server's channels, an "
				"id and at least one byte");
	side->buffer = &shared->at[copy->to_channel];
	side->cursor = omr_cursor_start(&worker->spans);
	/* The wait may be long, so earlier kernels' output, faults and progress go out first. */
	return omr_pending_launches_check(worker, true, err);
}

bool omr_serve_send(struct omr_worker *worker, struct omr_error *err)
{
	const Omr__PeerCopy *send = worker->request->send;
	struct copy_side side = {worker, send, true, send->from_channel, .other = send->to_channel};

	if (!prepare(&side, err) || !wait_until(&side, is_expected, err))
		return false;
	if (side.buffer->copy_id != send->copy_id || side.buffer->size != side.size)
		return omr_fail(err, OMR_ERR_INVALID,
				"channel %u does not expect %" PRIu64 " bytes in copy %" PRIu64,
				side.other, side.size, send->copy_id);
	return move_all(&side, err);
}

bool omr_serve_receive(struct omr_worker *worker, struct omr_error *err)
{
	const Omr__PeerCopy *receive = worker->request->receive;
	struct copy_side side = {worker, receive, false, receive->to_channel,
				 .other = receive->from_channel};

	if (!prepare(&side, err))
		return false;
	side.buffer->written = side.buffer->read = 0;
	side.buffer->size = side.size;
	side.buffer->copy_id = receive->copy_id;
	wake_other(&side);
	return move_all(&side, err);
}
