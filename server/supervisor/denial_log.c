#include "server/supervisor/denial_log.h"

#include <errno.h>
#include <pthread.h>
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/util/array.h"
#include "core/util/text.h"
#include "server/common/log.h"

/* Records what was logged. Calls have their own set, so that false paths cannot displace them. */
struct logged_set {
	char entries[128][256];
	size_t count;
};

static struct logged_set calls, paths;

static void log_once(struct logged_set *set, const char *backend, const char *denied,
		     const char *rule)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	char entry[sizeof(set->entries[0])];
	bool fresh;

	snprintf(entry, sizeof(entry), "%s:%s", backend, rule);
	pthread_mutex_lock(&lock);
	fresh = set->count < OMR_LENGTH(set->entries);
	for (size_t i = 0; fresh && i < set->count; i++)
		fresh = strcmp(set->entries[i], entry) != 0;
	if (fresh)
		memcpy(set->entries[set->count++], entry, sizeof(entry));
	pthread_mutex_unlock(&lock);
	if (fresh)
		omr_log("the sandbox refused %s to a worker; if its driver needs that, add "
			"--sandbox-allow %s",
			denied, entry);
}

bool omr_denial_log_path(const char *backend, int socket)
{
	char rule[256] = "";

	if (recv(socket, rule, sizeof(rule) - 1, MSG_DONTWAIT) <= 0)
		return false;
	log_once(&paths, backend, "a file", rule);
	return true;
}

/*
 * Returns true if the call sets the affinity of one of the worker's own threads. Drivers do so by
 * thread id, which a seccomp filter cannot tell from another process's.
 */
static bool pins_own_thread(const struct seccomp_notif *call)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/task/%d", call->pid, (int)call->data.args[0]);
	return call->data.nr == SCMP_SYS(sched_setaffinity) && access(path, F_OK) == 0;
}

void omr_denial_log_syscall(const char *backend, int listener)
{
	struct seccomp_notif call = {0};
	struct seccomp_notif_resp response = {0};

	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call))
		return;
	response.id = call.id;
	if (pins_own_thread(&call)) {
		response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
	} else {
		char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, call.data.nr);
		struct omr_text denied =
			name ? omr_text_format("the system call %s", name)
			     : omr_text_format("system call number %d", call.data.nr);

		log_once(&calls, backend, denied.text, name ? name : "all");
		/* For a call newer than libseccomp, ENOSYS makes the caller use an older one. */
		response.error = name ? -EPERM : -ENOSYS;
		free(name);
	}
	/* Before Linux 5.5 a call cannot be continued. With no response it would never return. */
	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response) && errno == EINVAL) {
		response.flags = 0; /* the call succeeds, and pins nothing */
		ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
	}
}
