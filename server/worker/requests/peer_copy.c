#include "server/worker/requests/peer_copy.h"

#include <inttypes.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "server/common/peer_copy_shm.h"
#include "server/worker/requests/memory.h"

/* No bell rings when a worker withdraws or the session ends. */
#define PATIENCE (50 * OMR_MILLISECOND)

enum {
	PIECE = OMR_INBOX_SIZE / 8 /* so that both devices work at once */
};

/* This worker's half of one copy. */
struct half {
	struct omr_worker *worker;
	const Omr__Handover *handover;
	bool sends;
	uint32_t own, other; /* channels */
	struct omr_inbox *inbox;
	struct omr_cursor cursor;
	uint64_t size, done;
};

static struct omr_inboxes *inboxes; /* mapped at the first copy */
static size_t inbox_count;
static bool withdrawn;

void omr_handover_withdraw(const struct omr_worker *worker)
{
	const Omr__Request *request = worker->request;

	withdrawn = true;
	if (request && request->body_case == OMR__REQUEST__BODY_SEND)
		omr_inboxes_withdraw(OMR_INBOXES_MEMORY, request->send->from_channel);
	if (request && request->body_case == OMR__REQUEST__BODY_RECEIVE)
		omr_inboxes_withdraw(OMR_INBOXES_MEMORY, request->receive->to_channel);
}

static bool map_inboxes(struct omr_error *err)
{
	void *memory = MAP_FAILED;
	struct stat file;

	if (fstat(OMR_INBOXES_MEMORY, &file) == 0)
		memory = mmap(NULL, (size_t)file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED,
			      OMR_INBOXES_MEMORY, 0);
	if (memory == MAP_FAILED)
		return omr_fail_errno(
			err, "the worker cannot map the memory for copies between devices");
	inboxes = memory;
	inbox_count = (size_t)file.st_size / sizeof(struct omr_inbox);
	return true;
}

static bool abandon(struct omr_error *err)
{
	return omr_fail(err, OMR_ABANDONED,
			"the copy was abandoned, because one of its two devices has failed");
}

static void ring_other(const struct half *half)
{
	_Atomic uint32_t *bell = &inboxes->at[half->other].bell;

	++*bell;
	syscall(SYS_futex, bell, FUTEX_WAKE, 1, NULL, NULL, 0);
}

static bool await(const struct half *half, bool (*ready)(const struct half *),
		  struct omr_error *err)
{
	_Atomic uint32_t *bell = &inboxes->at[half->own].bell;
	struct timespec patience = omr_timespec(PATIENCE);

	for (;;) {
		uint32_t seen = *bell;
		/* Read first: what the other did before it withdrew still counts. */
		bool hopeless = inboxes->withdrawn[half->other] ||
				half->worker->port.channel->state->closed;

		if (ready(half))
			return true;
		if (hopeless)
			return abandon(err);
		syscall(SYS_futex, bell, FUTEX_WAIT, seen, &patience, NULL, 0);
	}
}

static bool is_expected(const struct half *half)
{
	return half->inbox->ticket >= half->handover->ticket;
}

/* Where the next piece ends. The size of an inbox is a multiple of PIECE, so no piece wraps. */
static uint64_t piece_end(const struct half *half)
{
	return omr_min(half->done + PIECE, half->size);
}

static bool has_room(const struct half *half)
{
	return piece_end(half) <= half->inbox->read + OMR_INBOX_SIZE;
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
		uint8_t *bytes = half->inbox->bytes + half->done % OMR_INBOX_SIZE;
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
	const Omr__Handover *handover = half->handover;

	if (withdrawn)
		return abandon(err);
	if (!omr_worker_expect(worker, 0, false, err) || (!inboxes && !map_inboxes(err)) ||
	    !omr_routines_take_spans(worker, handover->spans, handover->n_spans, &half->size, err))
		return false;
	if (half->own >= inbox_count || half->other >= inbox_count || half->own == half->other ||
	    handover->ticket == 0 || half->size == 0)
		return omr_fail(err, OMR_INVALID,
				"a copy between devices needs two of this server's channels, a "
				"ticket and at least one byte");
	half->inbox = &inboxes->at[handover->to_channel];
	half->cursor = omr_cursor_start(&worker->spans);
	/* The wait may be long, so earlier kernels' output, faults and progress go out first. */
	return omr_queue_check(worker, true, err);
}

bool omr_serve_send(struct omr_worker *worker, struct omr_error *err)
{
	const Omr__Handover *send = worker->request->send;
	struct half half = {worker, send, true, send->from_channel, .other = send->to_channel};

	if (!prepare(&half, err) || !await(&half, is_expected, err))
		return false;
	if (half.inbox->ticket != send->ticket || half.inbox->size != half.size)
		return omr_fail(err, OMR_INVALID,
				"channel %u does not expect %" PRIu64 " bytes with ticket %" PRIu64,
				half.other, half.size, send->ticket);
	return move_all(&half, err);
}

bool omr_serve_receive(struct omr_worker *worker, struct omr_error *err)
{
	const Omr__Handover *receive = worker->request->receive;
	struct half half = {worker, receive, false, receive->to_channel,
			    .other = receive->from_channel};

	if (!prepare(&half, err))
		return false;
	half.inbox->written = half.inbox->read = 0;
	half.inbox->size = half.size;
	half.inbox->ticket = receive->ticket;
	ring_other(&half);
	return move_all(&half, err);
}
