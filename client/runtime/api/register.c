/* The calls that each executable or library makes as it is loaded and unloaded. */
#include <unistd.h>

#include "client/runtime/api/entry.h"
#include "client/runtime/api/unused_run.h"
#include "client/runtime/session/device_images.h"
#include "client/runtime/session/sync.h"

void omr_register(const struct omr_abi_binary *descriptor)
{
	struct omr_binary *binary;
	struct omr_error err;

	if (!omr_binary_describe(descriptor, &binary, &err))
		omr_die(&err);
	omr_unused_run_cancel();
	omr_lock();
	omr_registry_add(binary);
	omr_unlock();
}

/* A signal handler has called exit(), or a failure is ending the program. */
static bool is_in_disarray(void)
{
	return omr_thread.inside || omr_is_dying();
}

static void withdraw(const struct omr_abi_binary *descriptor)
{
	struct omr_call call;

	omr_call_begin(&call, NULL);
	omr_call_end(&call, omr_placement_withdraw(&call, descriptor));
}

void omr_unregister(const struct omr_abi_binary *descriptor)
{
	struct omr_session *session = omr_session_current();
	struct omr_binary *binary;

	if (is_in_disarray() || (session && session->stage != OMR_RUNNING))
		return;
	if (session) {
		withdraw(descriptor);
		return;
	}
	omr_lock();
	binary = omr_registry_remove(descriptor);
	omr_unlock();
	if (binary)
		omr_binary_free(binary);
}

/* NULL also if another thread is in mid-construct: an unloading would queue behind its kernel. */
static const struct omr_abi_binary *next_to_unload(struct omr_session *session)
{
	const struct omr_abi_binary *last = NULL;

	omr_lock();
	if (omr_registry_newest())
		last = omr_registry_newest()->descriptor;
	for (uint32_t i = 0; i < session->device_count; i++) {
		const struct omr_device *device = &session->devices[i];

		if (device->sent != device->requests ||
		    device->replies_taken != device->replies_owed)
			last = NULL;
	}
	omr_unlock();
	return last;
}

void omr_unregister_all(void)
{
	struct omr_session *session = omr_session_current();

	if (is_in_disarray() || !session || session->process != getpid() ||
	    session->stage >= OMR_CLOSING)
		return;
	omr_thread.exiting = true;
	session->stage = OMR_CLOSING;
	if (!omr_settle_for_unloading())
		return;
	for (const struct omr_abi_binary *descriptor; (descriptor = next_to_unload(session));)
		withdraw(descriptor);
}

void omr_register_requires(int64_t flags)
{
	if (!(flags & OMR_ABI_REQUIRES_SHARED_MEMORY))
		return;
	omr_lock();
	omr_registry_require_shared_memory();
	omr_unlock();
}
