#include "server/worker/sandbox/denied_files.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/worker/sandbox/sandbox.h"

#define INTERPOSES(name) __asm__(name) __attribute__((visibility("default")))

int omr_watched_open(const char *path, int flags, ...) INTERPOSES("open");
FILE *omr_watched_fopen(const char *path, const char *mode) INTERPOSES("fopen");
DIR *omr_watched_opendir(const char *path) INTERPOSES("opendir");
/* On x86_64, open64() and fopen64() are the same functions as open() and fopen(). */
int omr_watched_open64(const char *path, int flags, ...) INTERPOSES("open64");
FILE *omr_watched_fopen64(const char *path, const char *mode) INTERPOSES("fopen64");

static const struct omr_sandbox_needs *driver; /* NULL until the reports start */

void omr_denied_files_start(const struct omr_sandbox_needs *needs)
{
	driver = needs;
}

/* Reports the path if Landlock denied it, and not its mode. Landlock does not affect access(). */
static void report_if_denied(const char *path, bool writing)
{
	char *kind = writing ? "write=" : "read=";
	struct iovec parts[] = {{kind, strlen(kind)}, {(char *)path, 0}};

	if (!driver || errno != EACCES || path[0] != '/')
		return;
	parts[1].iov_len = strlen(path);
	if (!omr_matches_any(driver->optional_files, path) &&
	    (access(path, writing ? W_OK : R_OK) == 0 || errno != EACCES))
		sendmsg(OMR_MONITOR_SOCKET, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2},
			MSG_DONTWAIT | MSG_NOSIGNAL);
	errno = EACCES;
}

int omr_watched_open(const char *path, int flags, ...)
{
	bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
	va_list more;
	int fd;

	va_start(more, flags);
	fd = openat(AT_FDCWD, path, flags, creates ? va_arg(more, mode_t) : 0);
	va_end(more);
	if (fd < 0)
		report_if_denied(path, (flags & O_ACCMODE) != O_RDONLY);
	return fd;
}

int omr_watched_open64(const char *path, int flags, ...) __attribute__((alias("open")));

FILE *omr_watched_fopen(const char *path, const char *mode)
{
	FILE *(*real)(const char *, const char *);
	FILE *file;

	*(void **)&real = dlsym(RTLD_NEXT, "fopen");
	file = real(path, mode);
	if (!file)
		report_if_denied(path, strpbrk(mode, "wa+"));
	return file;
}

FILE *omr_watched_fopen64(const char *path, const char *mode) __attribute__((alias("fopen")));

DIR *omr_watched_opendir(const char *path)
{
	DIR *(*real)(const char *);
	DIR *directory;

	*(void **)&real = dlsym(RTLD_NEXT, "opendir");
	directory = real(path);
	if (!directory)
		report_if_denied(path, false);
	return directory;
}
