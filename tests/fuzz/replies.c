/*
 * Any replies, data and notes into the library, from the start of a session to its end. It may end
 * the program, but may write only where the program asked, and must not outwait its servers.
 *
 * The input's frames go to the device that owes a reply, or else to the first. Those of the kinds
 * below are the harness's own.
 */
#include <stdlib.h>
#include <string.h>

#include "client/runtime/abi/dynamic_loader.h"
#include "client/runtime/api/entry.h"
#include "client/runtime/session/exit_watch.h"
#include "client/runtime/session/sync.h"
#include "proto/device.pb-c.h"
#include "tests/fuzz/process.h"
#include "tests/fuzz/program.h"
#include "tests/fuzz/relay.h"

enum {
	DEVICES = 3,
	HASH_DOWNLOADS = 0x7f,
	FIRST_STEP = 0x80,
	LAST_LOOKS = 8, /* at channels that are closed */
};

static struct fuzz_input input;
static const struct omr_shm *pipe_to_use;
static unsigned looks_after_closing;

static struct {
	OMR_ARRAY(uint64_t) awaited; /* requests */
	size_t answered;
	uint64_t latest;
} devices[DEVICES];

const ProtobufCMessageDescriptor *fuzz_type_of(unsigned kind)
{
	if (kind == OMR_FRAME_EVENT)
		return &omr__event__descriptor;
	return kind == OMR_FRAME_RECORD ? &omr__reply__descriptor : NULL;
}

static void read_requests(size_t device)
{
	struct omr_frame frame;
	struct omr_error err;

	while (fuzz_receive_frame(&pipe_to_use->channels[device], &frame))
		if (frame.kind == OMR_FRAME_RECORD) {
			Omr__Request *request = omr__request__unpack(NULL, frame.size, frame.bytes);

			CHECK(request && request->id == ++devices[device].latest);
			CHECK(!request->wait ||
			      omr_array_push(&devices[device].awaited, request->id, &err));
			omr__request__free_unpacked(request, NULL);
		}
}

static bool owes_reply(size_t device)
{
	return devices[device].answered < devices[device].awaited.count;
}

/* Returns false if the next frame is not for the library. */
static bool deliver_frame(void)
{
	struct fuzz_input rest = input;
	struct omr_frame frame;
	size_t device = DEVICES - 1;
	uint64_t id = 0;

	if (!fuzz_take_frame(&rest, &frame) || (unsigned)frame.kind >= HASH_DOWNLOADS)
		return false;
	input = rest;
	while (device && !owes_reply(device))
		device--;
	if (frame.kind == OMR_FRAME_RECORD && owes_reply(device))
		id = devices[device].awaited.at[devices[device].answered++];
	fuzz_send_input(&pipe_to_use->channels[device], &frame, id);
	return true;
}

/* Returns whether any device had work left. */
static bool finish_work(void)
{
	bool any = false;

	for (size_t i = 0; i < DEVICES; i++) {
		struct omr_channel_state *state = pipe_to_use->channels[i].state;

		if (!owes_reply(i) && state->finished < devices[i].latest) {
			state->finished = devices[i].latest;
			any = true;
		}
	}
	return any;
}

bool fake_omr_shm_sleep(struct omr_shm *shm, uint32_t seen, uint64_t nanoseconds)
{
	(void)seen, (void)nanoseconds;
	for (size_t i = 0; i < DEVICES; i++)
		read_requests(i);
	if (!looks_after_closing && (deliver_frame() || finish_work()))
		return true;
	CHECK(looks_after_closing++ < LAST_LOOKS);
	for (size_t i = 0; i < DEVICES; i++)
		shm->channels[i].state->closed = true;
	return true;
}

bool fake_omr_link_start(struct omr_link *link, const char *directory, const char *servers,
			 struct omr_error *err)
{

	static Omr__Device device = OMR__DEVICE__INIT, *both[] = {&device, &device};
	static Omr__Welcome two = {.n_devices = 2, .devices = both},
			    one = {.n_devices = 1, .devices = both};
	static Omr__StartupReply__Server near = {.address = "near", .welcome = &two},
					 far = {.address = "far", .welcome = &one},
					 *listed[] = {&near, &far};
	static Omr__StartupReply reply = {.n_servers = OMR_LENGTH(listed), .servers = listed};

	(void)directory, (void)servers, (void)err;
	device.architecture = "x86_64";
	*link = (struct omr_link){.shm = *pipe_to_use, .startup_reply = &reply};
	link->devices.count = DEVICES;
	for (size_t i = 0; i < DEVICES; i++)
		link->devices.at[i] =
			(struct omr_remote_device){listed[i / two.n_devices]->address, &device,
						   &link->shm.channels[i], OMR_MAX_RECORD};
	return true;
}

void fake_omr_link_finish(struct omr_link *link)
{
	(void)link;
}

void fake_abort(void)
{
	fuzz_refused("the library ended the program");
	fuzz_program_check();
	fuzz_process_end();
}

/* What the library would do to the process, or learn from it. */

int fake_pthread_atfork(void (*before)(void), void (*parent)(void), void (*child)(void))
{
	(void)before, (void)parent, (void)child;
	return 0;
}

void omr_exit_watch_quick_exit(void)
{
}

void omr_exit_watch_exit(void)
{
}

bool omr_loader_object_at(const void *address, struct omr_loaded_object *object)
{
	(void)address, (void)object;
	return false;
}

bool omr_loader_own_directory(struct omr_path *directory, struct omr_error *err)
{
	return omr_path_format(directory, err, "/");
}

bool omr_loader_is_own_address(const void *address)
{
	return address;
}

const char *omr_loader_file_of(const struct omr_loaded_object *object)
{
	(void)object;
	return "";
}

/* Any address counts as the library's own, so the library has come first. */
void *omr_loader_find_first(const char *name)
{
	return (void *)name;
}

void *omr_loader_find_local(const char *name, const void *caller)
{
	(void)name, (void)caller;
	return NULL;
}

void *omr_loader_find(const char *name, const void *caller)
{
	return omr_loader_find_local(name, caller);
}

static void live(void)
{
	struct omr_frame frame;

	for (;;) {
		while (deliver_frame())
			continue;
		if (!fuzz_take_frame(&input, &frame))
			break;
		if ((unsigned)frame.kind == HASH_DOWNLOADS)
			pipe_to_use->channels->state->link.hash_downloads = true;
		else
			fuzz_program_step(frame.kind - FIRST_STEP);
	}
	omr_sync_for_clock(NULL);
	omr_api_unregister_all();
	omr_sync_for_exit(OMR_EXIT_NORMAL);
	fuzz_program_check();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	input = (struct fuzz_input){data, size};
	pipe_to_use = fuzz_fresh_pipe(DEVICES);
	omr_thread = (struct omr_thread){0};
	fuzz_process_run(live);
	return 0;
}
