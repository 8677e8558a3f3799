#include "server/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/array.h"

#define THROW_AWAY "omp-remote-workspace-"

enum {
	KEPT = OMR_WORKSPACE_LIMIT / 4,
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
	for (FTSENT *at; size <= OMR_WORKSPACE_LIMIT && (at = fts_read(tree));)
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

static int open_folder(const char *path)
{
	return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static void remove_unless_held(const char *path)
{
	int folder = open_folder(path);

	if (folder < 0)
		return;
	/* NFS cannot lock a folder, and says so differently. */
	if (flock(folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
		remove_tree(path);
	close(folder);
}

static bool hold(const char *path)
{
	int folder = open_folder(path);
	struct stat status;

	if (folder < 0)
		return false;
	/* If it is being removed just now, a throw-away one will do. */
	if ((flock(folder, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
	    fstat(folder, &status) == 0 && status.st_nlink && access(path, W_OK) == 0)
		return true;
	close(folder);
	return false;
}

/* Those of a broker that was killed. */
static void remove_orphans(const char *temporary)
{
	struct omr_error ignored;
	struct omr_path pattern;
	struct stat status;
	glob_t found;

	if (!omr_path_format(&pattern, &ignored, "%s/" THROW_AWAY "??????", temporary) ||
	    glob(pattern.text, GLOB_NOSORT, NULL, &found))
		return;
	for (char **path = found.gl_pathv; *path; path++)
		if (lstat(*path, &status) == 0 && status.st_uid == geteuid() &&
		    status.st_mtime + SECONDS_TO_LOCK < time(NULL))
			remove_unless_held(*path);
	globfree(&found);
}

bool omr_workspace_open(const char *lasting, struct omr_workspace *workspace, struct omr_error *err)
{
	const char *temporary = getenv("TMPDIR");
	struct omr_path path;

	/* Like the block cache, a disk that is full only makes things slower. */
	if (lasting[0] && omr_make_folder(lasting, err) && realpath(lasting, path.text) &&
	    hold(path.text)) {
		*workspace = (struct omr_workspace){path, true};
		return true;
	}
	if (!temporary || temporary[0] != '/')
		temporary = "/tmp";
	remove_orphans(temporary);
	if (!omr_path_format(&path, err, "%s/" THROW_AWAY "XXXXXX", temporary))
		return false;
	if (!mkdtemp(path.text))
		return omr_fail_errno(err,
				      "set TMPDIR for the server, which cannot make a folder in %s",
				      temporary);
	hold(path.text);
	*workspace = (struct omr_workspace){path, false};
	return true;
}

bool omr_workspace_is_overfull(const struct omr_workspace *workspace)
{
	return workspace->path.text[0] && measure(workspace->path.text) > OMR_WORKSPACE_LIMIT;
}

void omr_workspace_clear_up(const struct omr_workspace *workspace)
{
	const char *path = workspace->path.text;
	uint64_t size;

	if (!path[0])
		return;
	size = workspace->lasting ? measure(path) : UINT64_MAX;
	if (size > OMR_WORKSPACE_LIMIT)
		remove_tree(path);
	else if (size > KEPT)
		remove_unless_held(path);
}
