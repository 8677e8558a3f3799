#include "core/os/owner_process.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/util/clock.h"
#include "core/util/text.h"

#define RETRY_DELAY (10 * OMR_MILLISECOND)

enum {
	LARGEST_FILE = 16 << 20,
	START_TIME_FIELD = 22, /* of /proc/PID/stat */
};

void omr_owner_watch(struct omr_owner *owner, pid_t pid)
{
	owner->pid = pid;
	owner->descriptor = pid ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
}

static bool proc_file_contains(pid_t pid, const char *name, const char *word)
{
	size_t size;
	char *text = omr_file_read_proc(pid, name, LARGEST_FILE, &size);
	bool found = text && memmem(text, size, word, strlen(word));

	free(text);
	return found;
}

/* Returns when the process started, in ticks since the boot, or 0 if it has gone. */
static uint64_t start_time(pid_t pid)
{
	size_t size;
	char *text = omr_file_read_proc(pid, "stat", LARGEST_FILE, &size);
	const char *at = text ? strrchr(text, ')') : NULL; /* the end of the second field */
	uint64_t ticks;

	for (int field = 2; at && field < START_TIME_FIELD; field++)
		at = strchr(at + 1, ' ');
	ticks = at ? strtoull(at, NULL, 10) : 0;
	free(text);
	return ticks;
}

static bool is_of_this_user(pid_t pid)
{
	struct stat status;

	return stat(omr_text_format("/proc/%d", pid).text, &status) == 0 &&
	       status.st_uid == geteuid();
}

/* Returns a process that has inherited the address, or 0. Only this user's newer ones can have. */
static pid_t find_successor(const struct omr_owner *owner)
{
	uint64_t earliest = start_time(getpid());
	DIR *processes = opendir("/proc");
	pid_t found = 0;

	if (!processes)
		return 0;
	for (struct dirent *entry; !found && (entry = readdir(processes));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid && is_of_this_user(pid) && start_time(pid) >= earliest &&
		    proc_file_contains(pid, "environ", owner->address) &&
		    (!owner->openmp_only || proc_file_contains(pid, "maps", "/libomp.")))
			found = pid;
	}
	closedir(processes);
	return found;
}

static bool has_ended(const struct omr_owner *owner)
{
	if (owner->descriptor < 0)
		return kill(owner->pid, 0) && errno == ESRCH;
	return poll(&(struct pollfd){owner->descriptor, .events = POLLIN}, 1, 0) > 0;
}

bool omr_owner_remains(struct omr_owner *owner)
{
	const struct timespec delay = omr_timespec(RETRY_DELAY);
	pid_t successor = 0;

	if (!owner->pid || !has_ended(owner))
		return owner->pid;
	/* Search twice, since a process that is in the middle of an exec shows no environment. */
	if (owner->address[0] && !(successor = find_successor(owner))) {
		nanosleep(&delay, NULL);
		successor = find_successor(owner);
	}
	omr_close(&owner->descriptor);
	omr_owner_watch(owner, successor);
	return successor;
}
