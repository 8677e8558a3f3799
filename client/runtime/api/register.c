/* The calls that each executable or library makes as it is loaded and unloaded. */
#include <unistd.h>

#include "client/runtime/api/entry.h"
#include "client/runtime/debug/call_site.h"
#include "client/runtime/debug/debugger.h"
#include "client/runtime/session/device_images.h"
#include "client/runtime/session/sync.h"
#include "client/runtime/stats/unused_run.h"

static atomic_uint registered; /* binaries that have yet to call omr_tgt_unregister_lib() */

void omr_tgt_register_lib(const struct omr_abi_binary *descriptor)
{
	struct omr_binary *binary;
	struct omr_error err;

	if (!omr_binary_read(descriptor, &binary, &err))
		omr_fatal(&err);
	omr_unused_run_cancel();
	registered++;
	omr_session_lock();
	omr_registry_add(binary);
	omr_session_unlock();
	/* Attaching ends whatever step gdb is making, so the device is opened before main(). */
	if (omr_debugger_is_gdb())
		omr_api_is_present(descriptor, 0);
}

/* Returns true if a signal handler has called exit(), or a failure is ending the program. */
static bool is_aborting(void)
{
	return omr_thread.in_library || omr_fatal_in_progress();
}

static void unload(const struct omr_abi_binary *descriptor)
{
	struct omr_call call;

	omr_call_begin(&call, NULL);
	omr_call_end(&call, omr_device_images_unload(&call, descriptor));
}

void omr_tgt_unregister_lib(const struct omr_abi_binary *descriptor)
{
	struct omr_client_session *session = omr_session_current();
	struct omr_binary *binary;

	if (--registered == 0 && !is_aborting() && session && session->stage != OMR_STAGE_RUNNING)
		omr_ompt_finish();
	if (is_aborting() || (session && session->stage != OMR_STAGE_RUNNING))
		return;
	omr_call_site_forget_addresses();
	if (session) {
		unload(descriptor);
		return;
	}
	omr_session_lock();
	binary = omr_registry_remove(descriptor);
	omr_session_unlock();
	if (binary)
		omr_binary_free(binary);
}

/*
 * Returns the newest binary, or NULL if there is none. Also returns NULL if another thread is in
 * the middle of a construct, since an unload would queue behind its kernel.
 */
static const struct omr_abi_binary *next_to_unload(struct omr_client_session *session)
{
	const struct omr_abi_binary *last = NULL;

	omr_session_lock();
	if (omr_registry_newest())
		last = omr_registry_newest()->descriptor;
	for (uint32_t i = 0; i < session->device_count; i++) {
		const struct omr_client_device *device = &session->devices[i];

		if (device->sent != device->requests ||
		    device->replies_read != device->replies_owed)
			last = NULL;
	}
	omr_session_unlock();
	return last;
}

void omr_api_unregister_all(void)
{
	struct omr_client_session *session = omr_session_current();

	if (is_aborting() || !session || session->process != getpid() ||
	    session->stage >= OMR_STAGE_CLOSING)
		return;
	omr_thread.exiting = true;
	omr_session_set_stage(session, OMR_STAGE_CLOSING);
	if (!omr_sync_for_unloading())
		return;
	for (const struct omr_abi_binary *descriptor; (descriptor = next_to_unload(session));)
		unload(descriptor);
}

void omr_tgt_register_requires(int64_t flags)
{
	if (!(flags & OMR_ABI_REQUIRES_SHARED_MEMORY))
		return;
	omr_session_lock();
	omr_registry_require_shared_memory();
	omr_session_unlock();
}
