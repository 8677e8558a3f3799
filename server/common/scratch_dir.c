#include "server/common/scratch_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/util/array.h"
#include "server/common/dir_archive.h"

#define NAME_PREFIX "omp-remote-workspace-"

enum {
	SMALLEST_ENTRY = 4096, /* so that empty files count too */
	SECTOR = 512,
	SECONDS_TO_LOCK = 60,
};

static FTS *walk(const char *path)
{
	return fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
}

static uint64_t measure(const char *path)
{
	FTS *tree = walk(path);
	uint64_t size = 0;

	if (!tree)
		return UINT64_MAX;
	for (FTSENT *at; size <= OMR_SCRATCH_DIR_LIMIT && (at = fts_read(tree));)
		if (at->fts_info != FTS_DNR && at->fts_info != FTS_NS && at->fts_info != FTS_ERR)
			size += omr_max((uint64_t)at->fts_statp->st_blocks * SECTOR,
					SMALLEST_ENTRY);
		else if (at->fts_errno == EACCES || at->fts_errno == ENAMETOOLONG)
			size = UINT64_MAX; /* anything could be hidden there */
	fts_close(tree);
	return size;
}

static void remove_tree(const char *path)
{
	FTS *tree = walk(path);

	if (!tree)
		return;
	for (FTSENT *at; (at = fts_read(tree));)
		if (at->fts_info == FTS_D)
			chmod(at->fts_path, 0700); /* it may have been made unreadable */
		else
			unlinkat(AT_FDCWD, at->fts_path, at->fts_info == FTS_DP ? AT_REMOVEDIR : 0);
	fts_close(tree);
}

static int open_dir(const char *path)
{
	return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static void remove_unless_locked(const char *path)
{
	int dir = open_dir(path);

	if (dir < 0)
		return;
	/* NFS cannot lock a directory, and fails with an error other than EWOULDBLOCK. */
	if (flock(dir, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
		remove_tree(path);
	close(dir);
}

/* Locks the directory until the process exits, by leaving the descriptor open. */
static void lock_shared(const char *path)
{
	int dir = open_dir(path);

	if (dir >= 0)
		flock(dir, LOCK_SH | LOCK_NB);
}

/* Removes the scratch directories that a killed broker left behind. */
static void remove_orphans(const char *temporary)
{
	struct omr_path pattern;
	struct stat status;
	glob_t found;

	if (!omr_path_format(&pattern, NULL, "%s/" NAME_PREFIX "??????", temporary) ||
	    glob(pattern.text, GLOB_NOSORT, NULL, &found))
		return;
	for (char **path = found.gl_pathv; *path; path++)
		if (lstat(*path, &status) == 0 && status.st_uid == geteuid() &&
		    status.st_mtime + SECONDS_TO_LOCK < time(NULL))
			remove_unless_locked(*path);
	globfree(&found);
}

static bool make_empty(const char *temporary, struct omr_path *path, struct omr_error *err)
{
	return omr_path_format(path, err, "%s/" NAME_PREFIX "XXXXXX", temporary) &&
	       (mkdtemp(path->text) ||
		omr_fail_errno(err,
			       "set TMPDIR for the server, which cannot make a directory in %s",
			       temporary));
}

static bool restore(const char *archive, const char *path)
{
	int lock;

	/* Wait for the archive's lock: in a script, the previous run may not be saved yet. */
	if (omr_directory_lock(omr_path_directory(archive).text, &lock, NULL))
		close(lock);
	return omr_dir_archive_restore(archive, path);
}

bool omr_scratch_dir_open(const struct omr_path *archive, struct omr_scratch_dir *scratch,
			  struct omr_error *err)
{
	const char *temporary = getenv("TMPDIR");
	struct omr_path path;

	if (!temporary || temporary[0] != '/')
		temporary = "/tmp";
	remove_orphans(temporary);
	if (!make_empty(temporary, &path, err))
		return false;
	/* Start empty if the archive is missing or damaged, which only costs compile time. */
	if (archive->text[0] && !restore(archive->text, path.text)) {
		remove_tree(path.text);
		if (!make_empty(temporary, &path, err))
			return false;
	}
	lock_shared(path.text);
	*scratch = (struct omr_scratch_dir){path, *archive};
	return true;
}

bool omr_scratch_dir_exceeds_limit(const struct omr_scratch_dir *scratch)
{
	return scratch->path.text[0] && measure(scratch->path.text) > OMR_SCRATCH_DIR_LIMIT;
}

bool omr_scratch_dir_lock_archive(const struct omr_scratch_dir *scratch, int *lock,
				  struct omr_error *err)
{
	return !scratch->archive.text[0] || *lock >= 0 ||
	       omr_directory_lock(omr_path_directory(scratch->archive.text).text, lock, err);
}

bool omr_scratch_dir_save(const struct omr_scratch_dir *scratch, struct omr_error *err)
{
	return !scratch->archive.text[0] ||
	       omr_dir_archive_save(scratch->path.text, scratch->archive.text, err);
}

void omr_scratch_dir_remove(const struct omr_scratch_dir *scratch)
{
	if (scratch->path.text[0])
		remove_tree(scratch->path.text);
}
