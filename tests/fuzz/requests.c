/*
 * Any stream of requests into a worker: its loop, its handlers and the mapping engine, over a
 * device that runs nothing. A construct that announces no upload is given the zeros that its plan
 * needs.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "server/common/peer_copy_shm.h"
#include "server/worker/loop.h"
#include "server/worker/session/address_space.h"
#include "tests/fuzz/device.h"
#include "tests/fuzz/process.h"
#include "tests/fuzz/relay.h"

#undef omr_plan_make
__typeof__(fake_omr_plan_make) omr_plan_make;

enum {
	INBOXES_SIZE = sizeof(struct omr_peer_copy_shm) + 2 * sizeof(struct omr_peer_copy_buffer)
};

static struct fuzz_input input;
static const struct omr_shm *pipe_to_use;
static struct omr_worker *worker;
static struct omr_peer_copy_shm *inboxes;
static uint64_t records, last_reply, zeros_owed;
static void *outcome;

const ProtobufCMessageDescriptor *fuzz_type_of(unsigned kind)
{
	return kind == OMR_FRAME_RECORD ? &omr__request__descriptor : NULL;
}

static void check_answers(void)
{
	static bool was_repeat;
	struct omr_frame frame;

	while (fuzz_receive_frame(pipe_to_use->channels, &frame))
		if (frame.kind == OMR_FRAME_RECORD) {
			Omr__Reply *reply = omr__reply__unpack(NULL, frame.size, frame.bytes);

			/* A construct that lists its operations has two replies, and no request
			 * more. */
			CHECK(reply &&
			      (reply->id > last_reply || (reply->id == last_reply && !was_repeat)));
			was_repeat = reply->id == last_reply;
			last_reply = reply->id;
			omr__reply__free_unpacked(reply, NULL);
		} else if (frame.kind == OMR_FRAME_EVENT) {
			Omr__Event *note = omr__event__unpack(NULL, frame.size, frame.bytes);

			CHECK(note);
			if (note->body_case == OMR__EVENT__BODY_FAILURE)
				fuzz_refused(note->failure->text);
			omr__event__free_unpacked(note, NULL);
		}
}

bool fake_omr_shm_open(struct omr_shm *shm, enum omr_shm_side side, int memory, int socket,
		       size_t channels, struct omr_error *err)
{
	(void)side, (void)memory, (void)socket, (void)channels, (void)err;
	worker = OMR_CONTAINER(shm, struct omr_worker, shm);
	*shm = *pipe_to_use;
	return true;
}

bool fake_omr_shm_sleep(struct omr_shm *shm, uint32_t seen, uint64_t nanoseconds)
{
	struct omr_channel *channel = shm->channels;
	struct omr_frame frame = {OMR_FRAME_ZEROS, (uint8_t *)&zeros_owed, sizeof(zeros_owed)};

	(void)seen, (void)nanoseconds;
	CHECK(!channel->state->closed);
	check_answers();
	if (!worker->request)
		fuzz_device_audit(worker);

	if (zeros_owed)
		fuzz_send_frame(channel, &frame);
	else if (fuzz_take_frame(&input, &frame))
		fuzz_send_input(channel, &frame, ++records);
	else
		channel->state->closed = true;
	zeros_owed = 0;
	return true;
}

bool fake_omr_plan_make(struct omr_plan *plan, struct omr_table *table,
			const struct omr_construct *construct, struct omr_error *err)
{
	Omr__Request *request = (Omr__Request *)worker->request;

	if (!omr_plan_make(plan, table, construct, err))
		return false;
	if (request->upload_size == 0)
		request->upload_size = zeros_owed = plan->upload_size;
	return true;
}

/* The process: no second thread, no fence and no descriptors. */

int fake_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
			void *argument)
{
	(void)attributes;
	*thread = 0;
	outcome = run(argument);
	return 0;
}

int fake_pthread_join(pthread_t thread, void **result)
{
	(void)thread;
	*result = outcome;
	return 0;
}

bool fake_omr_address_space_reserve(uint64_t begin, uint64_t end, struct omr_error *err)
{
	return begin < end || omr_fail(err, OMR_ERR_INVALID, "the range is empty");
}

bool omr_address_space_claim(uint64_t page)
{
	(void)page;
	return false;
}

int fake_close(int descriptor)
{
	(void)descriptor;
	return 0;
}

ssize_t fake_pread(int descriptor, void *bytes, size_t size, off_t offset)
{
	(void)descriptor, (void)bytes, (void)size, (void)offset;
	return 0;
}

/* The other device of a copy, which plays along if the copy_id is odd and otherwise withdraws. */

int fake_fstat(int descriptor, struct stat *status)
{
	CHECK(descriptor == OMR_PEER_COPY_FD);
	status->st_size = INBOXES_SIZE;
	return 0;
}

void *fake_mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset)
{
	(void)address, (void)protection, (void)flags;
	CHECK(descriptor == OMR_PEER_COPY_FD && size == INBOXES_SIZE && offset == 0);
	return inboxes;
}

ssize_t fake_pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
	CHECK(descriptor == OMR_PEER_COPY_FD && (size_t)offset + size <= OMR_MAX_DEVICES);
	memcpy((char *)inboxes + offset, bytes, size);
	return (ssize_t)size;
}

long fake_syscall(long number, ...)
{
	const Omr__PeerCopy *handover = worker->request->send; /* or receive: they are a union */
	struct omr_peer_copy_buffer *inbox = &inboxes->at[handover->to_channel];
	uint64_t size = 0;

	(void)number;
	if (handover->copy_id % 2 == 0) {
		inboxes->aborted[0] = inboxes->aborted[1] = true;
		return 0;
	}
	for (size_t i = 0; i < worker->spans.count; i++)
		size += omr_span_bytes(&worker->spans.at[i]);
	inbox->copy_id = handover->copy_id;
	inbox->size = inbox->written = inbox->read = size;
	return 0;
}

static void live(void)
{
	static const struct omr_policy policy = {.limits = {.memory = 384 << 10,
							    .kernel_nanoseconds = OMR_SECOND,
							    .request_size = 2 << 10,
							    .image_size = 1 << 20,
							    .map_items = 12}};
	FILE *output = stdout, *errors = stderr;

	omr_worker_serve(&fuzz_backend, 0, "", &policy);
	check_answers();
	/* The worker has replaced them. */
	fclose(stdout);
	fclose(stderr);
	stdout = output;
	stderr = errors;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	input = (struct fuzz_input){data, size};
	pipe_to_use = fuzz_fresh_pipe(1);
	inboxes = fuzz_scratch(INBOXES_SIZE);
	memset(inboxes, 0, sizeof(*inboxes));
	for (size_t i = 0; i < 2; i++)
		memset(&inboxes->at[i], 0, offsetof(struct omr_peer_copy_buffer, bytes));
	fuzz_process_run(live);
	return 0;
}
