#include "client/common/link_client.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/os/subprocess.h"

enum {
	HIGH_DESCRIPTOR = 200, /* clear of those that programs pick by number */
};

static const char *const without_preload[] = {"LD_PRELOAD", NULL};

static int move_to_high_number(int descriptor)
{
	int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);

	if (moved < 0)
		return descriptor;
	close(descriptor);
	return moved;
}

static size_t count_devices(const Omr__StartupReply *reply)
{
	size_t count = 0;

	for (size_t i = 0; i < reply->n_servers; i++)
		count += reply->servers[i]->welcome->n_devices;
	return count;
}

static void list_devices(struct omr_link *link, bool gpus)
{
	struct omr_channel *channel = link->shm.channels;

	for (size_t i = 0; i < link->startup_reply->n_servers; i++) {
		const Omr__StartupReply__Server *server = link->startup_reply->servers[i];

		for (size_t j = 0; j < server->welcome->n_devices; j++, channel++) {
			const Omr__Device *device = server->welcome->devices[j];

			if ((bool)device->is_gpu == gpus)
				link->devices.at[link->devices.count++] =
					(struct omr_remote_device){
						server->address, device, channel,
						server->welcome->max_request_size};
		}
	}
}

/* Starts the helper and gives it `memory`. Returns a socket that is connected to it, or -1. */
static int start(const char *path, const char *const *argv, int memory, struct omr_error *err)
{
	/* Signals stay blocked until omr_helper_init() has ignored those meant for the program. */
	struct omr_subprocess helper = {
		.path = path,
		.argv = argv,
		.descriptors = {OMR_INHERIT, OMR_INHERIT, OMR_INHERIT, [OMR_SHM_MEMORY] = memory},
		.descriptor_count = OMR_SHM_MEMORY + 1,
		.blocks_signals = true,
	};
	int sockets[2];
	bool ok;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets)) {
		omr_error_set_errno(err, "cannot make a socket for %s", path);
		return -1;
	}
	sockets[0] = move_to_high_number(sockets[0]);
	helper.descriptors[OMR_SHM_SOCKET] = sockets[1];
	helper.environment = omr_subprocess_environment(without_preload, err);
	ok = helper.environment && omr_subprocess_detach(&helper, err);
	free((void *)helper.environment);
	close(sockets[1]);
	if (!ok)
		close(sockets[0]);
	return ok ? sockets[0] : -1;
}

bool omr_helper_start(const char *directory, const char *const *argv, struct omr_shm *shm,
		      struct omr_arena *arena, Omr__StartupReply **reply, struct omr_error *err)
{
	struct omr_path path;
	int memory, socket;
	bool ok;

	if (!omr_path_format(&path, err, "%s/%s", directory, argv[0]))
		return false;
	if (access(path.text, X_OK))
		return omr_fail_errno(err, "the installation is incomplete; reinstall it: %s",
				      path.text);
	if ((memory = omr_shm_create(err)) < 0)
		return false;
	memory = move_to_high_number(memory);
	socket = start(path.text, argv, memory, err);
	ok = socket >= 0 && omr_startup_reply_read(socket, path.text, arena, reply, err) &&
	     omr_shm_open(shm, OMR_SHM_APP, memory, socket,
			  (*reply)->n_servers ? count_devices(*reply) : 1, err);
	if (!ok && socket >= 0)
		close(socket);
	close(memory);
	return ok;
}

void omr_helper_finish(const struct omr_shm *shm)
{
	char nothing;

	if (!omr_shm_has_socket(shm))
		return;
	shutdown(shm->socket, SHUT_WR);
	while (read(shm->socket, &nothing, 1) < 0 && errno == EINTR)
		continue;
}

bool omr_link_start(struct omr_link *link, const char *directory, const char *servers,
		    struct omr_error *err)
{
	const char *argv[] = {OMR_LINK_PROGRAM, servers, NULL};

	*link = (struct omr_link){0};
	link->servers = strdup(servers);
	if ((link->servers || omr_fail_memory(err)) &&
	    (link->environment = omr_subprocess_environment(without_preload, err)) &&
	    omr_path_format(&link->path, err, "%s/" OMR_LINK_PROGRAM, directory) &&
	    omr_helper_start(directory, argv, &link->shm, &link->arena, &link->startup_reply,
			     err)) {
		list_devices(link, true);
		list_devices(link, false);
		return true;
	}
	free(link->servers);
	free((void *)link->environment);
	omr_arena_free(&link->arena);
	return false;
}

void omr_link_finish(struct omr_link *link)
{
	omr_helper_finish(&link->shm);
}

void omr_link_send_goodbye(const struct omr_link *link)
{
	char session[24];
	const char *argv[] = {OMR_LINK_PROGRAM, link->servers, session, NULL};

	snprintf(session, sizeof(session), "%" PRIu64, link->startup_reply->session);
	omr_subprocess_detach(&(struct omr_subprocess){link->path.text, argv, link->environment,
						       .blocks_signals = true},
			      NULL);
}

void omr_link_free(struct omr_link *link)
{
	free(link->servers);
	free((void *)link->environment);
	omr_shm_close(&link->shm);
	omr_arena_free(&link->arena);
}
