/* Passes a StartupReply, the one message that a helper process sends before its shm opens. */
#ifndef OMR_CORE_IPC_STARTUP_H
#define OMR_CORE_IPC_STARTUP_H

#include "core/ipc/arena.h"
#include "proto/session.pb-c.h"

/* Sends the reply, with `failure` unless that is NULL. Returns false if it cannot be sent. */
bool omr_startup_reply_write(int socket, Omr__StartupReply *reply, const struct omr_error *failure);

/*
 * Blocks until the reply arrives. Fails if no reply comes, and then sets `*out` to NULL; also fails
 * if the reply reports a failure. `helper` names the process in error messages.
 */
bool omr_startup_reply_read(int socket, const char *helper, struct omr_arena *arena,
			    Omr__StartupReply **out, struct omr_error *err);

#endif
