/* Starting a link, in such a way that the program never notices it has a child. */
#ifndef OMR_CLIENT_COMMON_LINK_CLIENT_H
#define OMR_CLIENT_COMMON_LINK_CLIENT_H

#include "core/ipc/shm.h"
#include "core/ipc/startup.h"
#include "core/os/path.h"
#include "proto/constants.h"

#define OMR_LINK_PROGRAM "omp-remote-link"

struct omr_remote_device {
	const char *server;
	const Omr__Device *device;
	struct omr_channel *channel;
	uint64_t max_request_size; /* or 0 */
};

/* Every server's devices: GPUs first, and otherwise in the servers' order. */
struct omr_device_list {
	struct omr_remote_device at[OMR_MAX_DEVICES];
	size_t count;
};

struct omr_link {
	struct omr_device_list devices;
	struct omr_shm shm; /* a channel for each device of each server, in order */
	Omr__StartupReply *startup_reply;
	struct omr_arena arena; /* holds the roster */
	/* How it was started. */
	struct omr_path path;
	char *servers, **environment;
};

/* `folder` holds the link's program. Returns once every server has answered. */
bool omr_link_start(struct omr_link *link, const char *directory, const char *servers,
		    struct omr_error *err);
/* Returns once the goodbyes have left this machine. Safe in a signal handler. */
void omr_link_finish(struct omr_link *link);
/* For a link that was killed: starts another, only to say its goodbyes. Does not wait for it. */
void omr_link_send_goodbye(const struct omr_link *link);
void omr_link_free(struct omr_link *link);

/* Hears a new helper out and opens the shm to it, which takes over the socket on success. */
typedef bool omr_helper_connect_fn(void *context, const char *path, int socket, int memory,
				   struct omr_error *err);
/* Starts the program `argv[0]` in `folder` as a link is started. */
bool omr_helper_start(const char *directory, const char *const *argv,
		      omr_helper_connect_fn *connect_helper, void *context, struct omr_error *err);
/* Tells the helper that the program has ended, and waits for it. Safe in a signal handler. */
void omr_helper_finish(const struct omr_shm *shm);

/* As PID 1 does. A helper then needs a parent that wait() overlooks. */
bool omr_adopts_orphans(void);

#endif
