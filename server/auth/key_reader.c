#include "server/auth/key_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/os/path.h"
#include "core/util/clock.h"

#define SETTLING_TIME OMR_SECOND
#define SETTLING_TIME_WHILE_OPEN (60 * OMR_SECOND)

/* The state is static because the thread is never joined: it may be stuck in a read. */
static struct {
	struct omr_path path;
	int done;

	pthread_mutex_t lock; /* guards the fields below */
	pthread_cond_t requested;
	uint64_t wanted;
	struct omr_key_check check;
	struct omr_authorized_keys keys; /* valid if `check.has_read` */
} reader = {.lock = PTHREAD_MUTEX_INITIALIZER, .requested = PTHREAD_COND_INITIALIZER};

/* Holds what the thread knows of the file from earlier checks. */
struct file_history {
	uint64_t version, changed_at;
	bool settled, faulty;
};

static uint64_t version_of(const char *path)
{
	struct stat file;

	if (stat(path, &file))
		return 0;
	return omr_nanoseconds(file.st_ctim) ^ file.st_ino ^ (uint64_t)file.st_size;
}

/* Returns true if the file is open for writing. Only its owner can tell, by a denied lease. */
static bool has_writer(const char *path)
{
	int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct statfs system;
	bool denied;

	if (file < 0)
		return false;
	/* A writer that arrives during the lease causes a signal, and SIGURG is ignored. */
	denied = fcntl(file, F_SETSIG, SIGURG) == 0 && fcntl(file, F_SETLEASE, F_RDLCK) &&
		 errno == EAGAIN;
	/* NFS denies leases even when there is no writer. */
	denied = denied && fstatfs(file, &system) == 0 && system.f_type != NFS_SUPER_MAGIC;
	close(file);
	return denied;
}

/* Returns true if the file was written to and not closed since. This needs only read access. */
static bool is_half_written(const char *path)
{
	static int events = -1, watch;
	static bool unclosed;
	struct inotify_event event;
	int current;

	if (events < 0)
		events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	current = inotify_add_watch(events, path, IN_MODIFY | IN_CLOSE_WRITE);
	unclosed = unclosed && current == watch;
	watch = current;
	while (read(events, &event, sizeof(event)) == sizeof(event))
		if (event.wd == watch)
			unclosed = event.mask & IN_MODIFY;
	return unclosed;
}

/*
 * Reads the file and returns true, unless it is settled, unchanged and valid. A faulty file is
 * always read again, since the fault may have been the disk's.
 */
static bool read_if_changed(const char *path, struct file_history *history,
			    struct omr_authorized_keys *keys)
{
	bool busy = is_half_written(path);
	uint64_t version, age;

	if (history->settled && !history->faulty && version_of(path) == history->version)
		return false;
	/* Test for a writer first: one that finishes during the read leaves part of the keys. */
	busy = busy || has_writer(path);
	omr_authorized_keys_read(path, keys);
	version = version_of(path);
	if (version != history->version || !history->changed_at)
		*history = (struct file_history){.version = version, .changed_at = omr_now()};
	age = omr_now() - history->changed_at;
	history->settled = age >= SETTLING_TIME_WHILE_OPEN || (age >= SETTLING_TIME && !busy);
	history->faulty = keys->state == OMR_KEYS_FAULTY;
	return true;
}

static _Noreturn void *run_checks(void *unused)
{
	struct file_history history = {0};

	(void)unused;
	pthread_mutex_lock(&reader.lock);
	for (;;) {
		struct omr_authorized_keys keys;
		uint64_t number;
		bool has_read;

		while (reader.wanted == reader.check.number)
			pthread_cond_wait(&reader.requested, &reader.lock);
		number = reader.wanted;
		pthread_mutex_unlock(&reader.lock);
		has_read = read_if_changed(reader.path.text, &history, &keys);
		pthread_mutex_lock(&reader.lock);
		if (has_read) {
			omr_authorized_keys_free(&reader.keys);
			reader.keys = keys;
		}
		reader.check = (struct omr_key_check){number, reader.check.has_read || has_read,
						      history.settled};
		eventfd_write(reader.done, 1);
	}
}

int omr_key_reader_start(const char *path, struct omr_error *err)
{
	pthread_t thread;

	if (!omr_path_format(&reader.path, err, "%s", path))
		return -1;
	reader.done = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (reader.done < 0 || (errno = pthread_create(&thread, NULL, run_checks, NULL))) {
		omr_error_set_errno(err, "cannot start reading %s", path);
		return -1;
	}
	pthread_detach(thread);
	return reader.done;
}

uint64_t omr_key_reader_request(void)
{
	uint64_t number;

	if (!reader.path.text[0])
		return 0;
	pthread_mutex_lock(&reader.lock);
	number = ++reader.wanted;
	pthread_mutex_unlock(&reader.lock);
	pthread_cond_signal(&reader.requested);
	return number;
}

struct omr_key_check omr_key_reader_result(struct omr_authorized_keys *keys)
{
	struct omr_key_check check;
	eventfd_t count;

	pthread_mutex_lock(&reader.lock);
	eventfd_read(reader.done, &count);
	check = reader.check;
	if (check.has_read) {
		omr_authorized_keys_free(keys);
		*keys = reader.keys;
		reader.keys = (struct omr_authorized_keys){0};
		reader.check.has_read = false;
	}
	pthread_mutex_unlock(&reader.lock);
	return check;
}
