/* The calls that each executable or library makes as it is loaded and unloaded. */
#include "client/runtime/entry.h"
#include "client/runtime/placement.h"

void omr_register(const struct omr_abi_binary *descriptor)
{
	struct omr_binary *binary;
	struct omr_error err;

	omr_thread.known = true;
	if (!omr_binary_describe(descriptor, &binary, &err))
		omr_die(&err);
	omr_lock();
	omr_registry_add(binary);
	omr_unlock();
}

void omr_unregister(const struct omr_abi_binary *descriptor)
{
	struct omr_session *session = omr_session_current();
	struct omr_binary *binary;
	struct omr_call call;

	/* A signal handler has called exit(), or the session is over: there is nobody to tell. */
	if (omr_thread.inside || omr_is_dying() || (session && session->ended))
		return;
	if (session) {
		omr_call_begin(&call, NULL);
		omr_call_end(&call, omr_placement_withdraw(&call, descriptor));
		return;
	}
	omr_lock();
	binary = omr_registry_remove(descriptor);
	omr_unlock();
	if (binary)
		omr_binary_free(binary);
}

void omr_register_requires(int64_t flags)
{
	if (!(flags & OMR_ABI_REQUIRES_SHARED_MEMORY))
		return;
	omr_lock();
	omr_registry_require_shared_memory();
	omr_unlock();
}
