#include "client/common/link_client.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/util/array.h"

/* Marks code that shares the program's memory but runs in none of its threads. */
#define NO_SANITIZE __attribute__((no_sanitize("address", "thread", "undefined")))

enum {
	STACK_SIZE = 64 << 10,
	HIGH_DESCRIPTOR = 200, /* clear of those that programs pick by number */
};

/* clone() under the name that sanitizers do not mistake for a fork. */
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

/*
 * A helper is started by an intermediate child with no exit signal, which wait() overlooks. (The
 * helper itself cannot be such a child, because exec restores the signal.) The intermediate child
 * usually exits at once and leaves the helper to init. If the program adopts orphans, it stays.
 */
struct spawn_params {
	const char *path;
	char *const *argv, *const *environment;
	int socket, memory;
	bool stay;
	char *stacks;
};

NO_SANITIZE static int exec_helper(void *argument)
{
	const struct spawn_params *params = argument;
	long socket = syscall(SYS_fcntl, params->socket, F_DUPFD_CLOEXEC, OMR_SHM_MEMORY + 1);
	long memory = syscall(SYS_fcntl, params->memory, F_DUPFD_CLOEXEC, OMR_SHM_MEMORY + 1);

	syscall(SYS_setsid);
	syscall(SYS_dup2, socket, OMR_SHM_SOCKET);
	syscall(SYS_dup2, memory, OMR_SHM_MEMORY);
	syscall(SYS_execve, params->path, params->argv, params->environment);
	return 1;
}

NO_SANITIZE static int intermediate_child(void *argument)
{
	const struct spawn_params *params = argument;
	bool stay = params->stay;
	int link = __clone(exec_helper, params->stacks + STACK_SIZE,
			   CLONE_VM | CLONE_VFORK | SIGCHLD, argument);

	if (stay && link > 0) {
		omr_close_from(0);
		syscall(SYS_wait4, link, NULL, 0, NULL);
	}
	return 0;
}

bool omr_adopts_orphans(void)
{
	int subreaper = 0;

	prctl(PR_GET_CHILD_SUBREAPER, &subreaper);
	return subreaper || getpid() == 1;
}

static bool spawn(struct spawn_params *params, struct omr_error *err)
{
	sigset_t all, before;
	int child;

	params->stay = omr_adopts_orphans();
	params->stacks = mmap(NULL, 2 * (size_t)STACK_SIZE, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	if (params->stacks == MAP_FAILED)
		return omr_fail_errno(err, "cannot start %s", params->path);
	/* The program's handlers must not run in the children. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	/* Valgrind allows a child that shares memory only with CLONE_VFORK. */
	child = __clone(intermediate_child, params->stacks + 2 * (size_t)STACK_SIZE,
			CLONE_VM | (params->stay ? 0 : CLONE_VFORK), params);
	if (child < 0)
		omr_error_set_errno(err, "cannot start %s", params->path);
	else if (!params->stay)
		waitpid(child, NULL, (int)__WCLONE);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (child < 0 || !params->stay)
		munmap(params->stacks, 2 * (size_t)STACK_SIZE);
	return child >= 0;
}

static char **environment_without_preload(struct omr_error *err)
{
	static const char preload[] = "LD_PRELOAD=";
	OMR_ARRAY(char *) kept = {0};

	for (char **variable = environ;; variable++) {
		char *setting = variable ? *variable : NULL;

		if (setting && strncmp(setting, preload, strlen(preload)) == 0)
			continue;
		if (!omr_array_push(&kept, setting, err)) {
			free(kept.at);
			return NULL;
		}
		if (!setting)
			return kept.at;
	}
}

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

/* `params` must last until the helper replies: an intermediate child that stays reads it late. */
static bool start(struct spawn_params *params, omr_helper_connect_fn *connect_helper, void *context,
		  struct omr_error *err)
{
	int sockets[2];
	bool ok;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return omr_fail_errno(err, "cannot make a socket for %s", params->path);
	sockets[0] = move_to_high_number(sockets[0]);
	params->memory = move_to_high_number(params->memory);
	params->socket = sockets[1];
	ok = spawn(params, err);
	close(sockets[1]);
	ok = ok && connect_helper(context, params->path, sockets[0], params->memory, err);
	if (!ok)
		close(sockets[0]);
	return ok;
}

bool omr_helper_start(const char *directory, const char *const *argv,
		      omr_helper_connect_fn *connect_helper, void *context, struct omr_error *err)
{
	struct omr_path path;
	struct spawn_params params = {path.text, (char **)argv, .memory = -1};
	bool ok = omr_path_format(&path, err, "%s/%s", directory, argv[0]) &&
		  (access(path.text, X_OK) == 0 ||
		   omr_fail_errno(err, "the installation is incomplete; reinstall it: %s",
				  path.text)) &&
		  (params.environment = environment_without_preload(err)) &&
		  (params.memory = omr_shm_create(err)) >= 0 &&
		  start(&params, connect_helper, context, err);

	if (params.memory >= 0)
		close(params.memory);
	free((void *)params.environment);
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

static bool connect_link(void *context, const char *path, int socket, int memory,
			 struct omr_error *err)
{
	struct omr_link *link = context;

	if (!omr_startup_reply_read(socket, path, &link->arena, &link->startup_reply, err) ||
	    !omr_shm_open(&link->shm, OMR_SHM_APP, memory, socket,
			  count_devices(link->startup_reply), err)) {
		omr_arena_free(&link->arena);
		return false;
	}
	list_devices(link, true);
	list_devices(link, false);
	return true;
}

bool omr_link_start(struct omr_link *link, const char *directory, const char *servers,
		    struct omr_error *err)
{
	const char *argv[] = {OMR_LINK_PROGRAM, servers, NULL};

	*link = (struct omr_link){0};
	link->servers = strdup(servers);
	if ((link->servers || omr_fail_memory(err)) &&
	    (link->environment = environment_without_preload(err)) &&
	    omr_path_format(&link->path, err, "%s/" OMR_LINK_PROGRAM, directory) &&
	    omr_helper_start(directory, argv, connect_link, link, err))
		return true;
	free(link->servers);
	free((void *)link->environment);
	return false;
}

void omr_link_finish(struct omr_link *link)
{
	omr_helper_finish(&link->shm);
}

void omr_link_send_goodbye(const struct omr_link *link)
{
	/* These are static, since an intermediate child that stays reads them late. */
	static char session[24], *argv[] = {OMR_LINK_PROGRAM, NULL, session, NULL};
	static struct spawn_params params;
	struct omr_error ignored;

	snprintf(session, sizeof(session), "%" PRIu64, link->startup_reply->session);
	argv[1] = link->servers;
	params = (struct spawn_params){link->path.text, argv, link->environment, .socket = -1,
				       .memory = -1};
	spawn(&params, &ignored);
}

void omr_link_free(struct omr_link *link)
{
	free(link->servers);
	free((void *)link->environment);
	omr_shm_close(&link->shm);
	omr_arena_free(&link->arena);
}
