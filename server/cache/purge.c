#include "server/cache/purge.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/path.h"
#include "server/cache/segment.h"

/* Deletes what it should of one entry of a directory. */
typedef bool visitor(const char *path, const char *name, const omr_key_list *kept,
		     struct omr_error *err);

bool omr_purge_covers(const omr_key_list *kept, const char *name)
{
	struct omr_key key;

	if (!omr_key_parse(name, &key, NULL))
		return false;
	for (size_t i = 0; i < kept->count; i++)
		if (omr_key_equal(&kept->at[i], &key))
			return false;
	return true;
}

/* Fails with errno, unless it means only that there was nothing to delete. */
static bool check_absent(const char *path, struct omr_error *err)
{
	return errno == ENOENT || errno == ENOTDIR || omr_fail_errno(err, "cannot delete %s", path);
}

/* Visits all of a directory's entries, even after a failure. */
static bool visit_entries(const char *dir, visitor *visit, const omr_key_list *kept,
			  struct omr_error *err)
{
	DIR *listing = opendir(dir);
	struct omr_path path;
	bool ok = true;

	if (!listing)
		return check_absent(dir, err);
	for (struct dirent *entry; (entry = readdir(listing));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			ok &= omr_path_format(&path, err, "%s/%s", dir, entry->d_name) &&
			      visit(path.text, entry->d_name, kept, err);
	closedir(listing);
	return ok;
}

static bool purge_file(const char *path, const char *name, const omr_key_list *kept,
		       struct omr_error *err)
{
	bool ours = omr_segment_number(name) || strcmp(name, ".lock") == 0 ||
		    strncmp(name, "snapshot", strlen("snapshot")) == 0;

	(void)kept;
	return !ours || unlink(path) == 0 || check_absent(path, err);
}

static bool purge_key(const char *path, const char *name, const omr_key_list *kept,
		      struct omr_error *err)
{
	struct omr_path lock_path;
	int lock = -1;
	bool ok;

	if (!omr_purge_covers(kept, name))
		return true;
	/* A monitor holds this lock while it saves a scratch directory's archive. */
	if (omr_path_format(&lock_path, NULL, "%s/.lock", path) &&
	    (lock = open(lock_path.text, O_RDWR | O_CLOEXEC)) >= 0)
		flock(lock, LOCK_EX);
	ok = visit_entries(path, purge_file, kept, err);
	omr_close(&lock);
	rmdir(path);
	return ok;
}

static bool purge_backend(const char *path, const char *name, const omr_key_list *kept,
			  struct omr_error *err)
{
	(void)name;
	return visit_entries(path, purge_key, kept, err);
}

static bool purge_top(const char *path, const char *name, const omr_key_list *kept,
		      struct omr_error *err)
{
	return strcmp(name, "backends") == 0 ? visit_entries(path, purge_backend, kept, err)
					     : purge_key(path, name, kept, err);
}

bool omr_purge(const char *dir, const omr_key_list *kept, struct omr_error *err)
{
	return visit_entries(dir, purge_top, kept, err);
}
