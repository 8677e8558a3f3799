/* Starts and stops the link and other helpers. The program never sees them as its children. */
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
	uint64_t max_request_size;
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
	struct omr_arena arena; /* owns the memory of `startup_reply` */
	/* These three let omr_link_send_goodbye() start another link. */
	struct omr_path path;
	char *servers, **environment;
};

/* Starts the link program in `directory`. Returns once every server has answered. */
bool omr_link_start(struct omr_link *link, const char *directory, const char *servers,
		    struct omr_error *err);
/* Ends the sessions, and waits until each Goodbye has been sent. Safe in a signal handler. */
void omr_link_finish(struct omr_link *link);
/* Starts a new link only to send the Goodbyes of one that was killed. Does not wait for it. */
void omr_link_send_goodbye(const struct omr_link *link);
void omr_link_free(struct omr_link *link);

/*
 * Starts the helper `argv[0]` in `directory`, and reads its reply into `arena`. Opens the shm with
 * a channel for each device in the reply, or with one channel if the reply lists no server.
 */
bool omr_helper_start(const char *directory, const char *const *argv, struct omr_shm *shm,
		      struct omr_arena *arena, Omr__StartupReply **reply, struct omr_error *err);
/* Tells the helper that the program has ended, and waits for it. Safe in a signal handler. */
void omr_helper_finish(const struct omr_shm *shm);

#endif
