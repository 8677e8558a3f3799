#include "server/cache/purge.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/os/path.h"
#include "server/cache/segment.h"

struct purge {
	const omr_key_list *kept;
	struct omr_error *err;
	bool failed;
};

typedef void visitor(struct purge *purge, const char *path, const char *name);

bool omr_purge_covers(const omr_key_list *kept, const char *name)
{
	struct omr_error ignored;
	struct omr_key key;

	if (!omr_key_parse(name, &key, &ignored))
		return false;
	for (size_t i = 0; i < kept->count; i++)
		if (omr_key_equal(&kept->at[i], &key))
			return false;
	return true;
}

/* Records errno as a failure, unless it means only that there was nothing to delete. */
static void record_failure(struct purge *purge, const char *path)
{
	if (errno == ENOENT || errno == ENOTDIR)
		return;
	omr_error_set_errno(purge->err, "cannot delete %s", path);
	purge->failed = true;
}

static void visit_entries(struct purge *purge, const char *dir, visitor *visit)
{
	DIR *listing = opendir(dir);
	struct omr_path path;

	if (!listing) {
		record_failure(purge, dir);
		return;
	}
	for (struct dirent *entry; (entry = readdir(listing));) {
		if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
			continue;
		if (omr_path_format(&path, purge->err, "%s/%s", dir, entry->d_name))
			visit(purge, path.text, entry->d_name);
		else
			purge->failed = true;
	}
	closedir(listing);
}

static void purge_file(struct purge *purge, const char *path, const char *name)
{
	bool ours = omr_segment_number(name) || strcmp(name, ".lock") == 0 ||
		    strncmp(name, "snapshot", strlen("snapshot")) == 0;

	if (ours && unlink(path))
		record_failure(purge, path);
}

static void purge_key(struct purge *purge, const char *path, const char *name)
{
	struct omr_path lock_path;
	int lock = -1;

	if (!omr_purge_covers(purge->kept, name))
		return;
	/* A monitor holds this lock while it saves a scratch directory's archive. */
	if (omr_path_format(&lock_path, purge->err, "%s/.lock", path) &&
	    (lock = open(lock_path.text, O_RDWR | O_CLOEXEC)) >= 0)
		flock(lock, LOCK_EX);
	visit_entries(purge, path, purge_file);
	if (lock >= 0)
		close(lock);
	rmdir(path);
}

static void purge_backend(struct purge *purge, const char *path, const char *name)
{
	(void)name;
	visit_entries(purge, path, purge_key);
}

static void purge_top(struct purge *purge, const char *path, const char *name)
{
	if (strcmp(name, "backends") == 0)
		visit_entries(purge, path, purge_backend);
	else
		purge_key(purge, path, name);
}

bool omr_purge(const char *dir, const omr_key_list *kept, struct omr_error *err)
{
	struct purge purge = {.kept = kept, .err = err};

	visit_entries(&purge, dir, purge_top);
	return !purge.failed;
}
