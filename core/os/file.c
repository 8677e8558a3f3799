#include "core/os/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/os/path.h"
#include "core/util/array.h"

bool omr_directory_make(const char *path, struct omr_error *err)
{
	struct omr_path part;

	if (!omr_path_format(&part, err, "%s/", path))
		return false;
	for (char *slash = part.text; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (access(part.text, F_OK) && mkdir(part.text, 0700) && errno != EEXIST)
			return omr_fail_errno(err, "cannot make the directory %s", part.text);
	}
	return true;
}

bool omr_directory_lock(const char *path, int *descriptor, struct omr_error *err)
{
	struct omr_path lock;
	int fd;

	/* Lock a file inside the directory, since NFS cannot lock a directory. */
	if (!omr_directory_make(path, err) || !omr_path_format(&lock, err, "%s/.lock", path))
		return false;
	fd = open(lock.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0)
		return omr_fail_errno(err, "cannot write in %s", path);
	if (flock(fd, LOCK_EX)) {
		omr_error_set_errno(err, "cannot lock %s", lock.text);
		close(fd);
		return false;
	}
	*descriptor = fd;
	return true;
}

bool omr_file_read(const char *path, size_t limit, char **text, size_t *size, struct omr_error *err)
{
	OMR_ARRAY(char) bytes = {0};
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got;

	if (fd < 0 && errno == ENOENT) {
		*text = NULL;
		*size = 0;
		return true;
	}
	if (fd < 0)
		return omr_fail_errno(err, "cannot read %s", path);
	do {
		if (!omr_array_reserve(&bytes, 4096, err))
			goto fail;
		got = read(fd, bytes.at + bytes.count, bytes.capacity - bytes.count - 1);
		if (got < 0) {
			omr_error_set_errno(err, "cannot read %s", path);
			goto fail;
		}
		bytes.count += (size_t)got;
		if (bytes.count > limit) {
			omr_error_set(err, OMR_ERR_INVALID,
				      "%s is larger than %zu bytes; is it the right file?", path,
				      limit);
			goto fail;
		}
	} while (got);
	close(fd);
	bytes.at[bytes.count] = '\0';
	*text = bytes.at;
	*size = bytes.count;
	return true;

fail:
	close(fd);
	free(bytes.at);
	return false;
}

/*
 * Gives the temporary file the owner, group and permissions of the file that it replaces, so that
 * the same users can read it. Only root may give a file away; anyone else becomes its owner. If the
 * group cannot be kept either, its permissions do not pass to another group.
 */
static bool copy_access(const char *path, int temporary)
{
	static const char attribute[] = "system.posix_acl_access";
	char acl[4096];
	struct stat old;
	ssize_t size;

	if (stat(path, &old))
		return errno == ENOENT;
	if (fchown(temporary, old.st_uid, old.st_gid) && fchown(temporary, (uid_t)-1, old.st_gid))
		old.st_mode &= ~(mode_t)S_IRWXG;
	size = getxattr(path, attribute, acl, sizeof(acl));
	return (size <= 0 || fsetxattr(temporary, attribute, acl, (size_t)size, 0) == 0) &&
	       fchmod(temporary, old.st_mode & ACCESSPERMS) == 0;
}

bool omr_file_replace(const char *path, const void *bytes, size_t size, struct omr_error *err)
{
	struct omr_path real, temporary;
	int fd;
	bool ok;

	/* Replace a symbolic link's target, since people link to files in a repository. */
	if (realpath(path, real.text))
		path = real.text;
	if (!omr_path_format(&temporary, err, "%s.XXXXXX", path))
		return false;
	fd = mkostemp(temporary.text, O_CLOEXEC);
	if (fd < 0)
		return omr_fail_errno(err, "cannot write %s", path);
	ok = omr_write_all(fd, bytes, size) && copy_access(path, fd) && fsync(fd) == 0 &&
	     rename(temporary.text, path) == 0;
	if (!ok) {
		omr_error_set_errno(err, "cannot write %s", path);
		unlink(temporary.text);
	}
	close(fd);
	return ok;
}

char *omr_file_read_proc(pid_t pid, const char *name, size_t limit, size_t *size)
{
	char path[64], *text;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return omr_file_read(path, limit, &text, size, NULL) ? text : NULL;
}

struct omr_boot_id omr_boot_id(void)
{
	struct omr_boot_id id = {""};
	int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);

	if (fd >= 0 && read(fd, id.text, sizeof(id.text) - 1) > 0)
		id.text[strcspn(id.text, "\n")] = '\0';
	omr_close(&fd);
	return id;
}

bool omr_write_all(int descriptor, const void *bytes, size_t size)
{
	for (const char *at = bytes; size;) {
		ssize_t written = write(descriptor, at, size);

		if (written < 0 && errno == EINTR)
			continue;
		if (written < 0)
			return false;
		at += written;
		size -= (size_t)written;
	}
	return true;
}

void omr_close(int *descriptor)
{
	omr_close_all(descriptor, 1);
	*descriptor = -1;
}

void omr_close_all(const int *descriptors, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (descriptors[i] >= 0)
			close(descriptors[i]);
}

/* Closes the descriptors from `first` up that /proc lists. Returns false if /proc is unreadable. */
static bool close_listed(unsigned first)
{
	int directory = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self/fd", O_RDONLY | O_DIRECTORY);
	struct dirent64 entries[16];
	long size;

	if (directory < 0)
		return false;
	while ((size = syscall(SYS_getdents64, directory, entries, sizeof(entries))) > 0)
		for (char *at = (char *)entries; at < (char *)entries + size;) {
			const struct dirent64 *entry = (struct dirent64 *)at;
			long fd = strtol(entry->d_name, NULL, 10);

			if (entry->d_name[0] != '.' && fd >= first && fd != directory)
				syscall(SYS_close, fd);
			at += entry->d_reclen;
		}
	syscall(SYS_close, directory);
	return size == 0;
}

void omr_close_from(unsigned first)
{
	struct rlimit limit;

	/* Linux before 5.9 and gVisor lack close_range, and a million calls take gVisor seconds. */
	if (syscall(SYS_close_range, first, ~0U, 0) == 0 || close_listed(first) ||
	    syscall(SYS_getrlimit, RLIMIT_NOFILE, &limit))
		return;
	for (unsigned fd = first; fd < omr_min(limit.rlim_cur, 1 << 20); fd++)
		syscall(SYS_close, fd);
}
