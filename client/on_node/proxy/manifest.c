#include "client/on_node/proxy/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "client/on_node/file_transfer.h"
#include "core/os/file.h"
#include "core/os/path.h"
#include "core/os/stderr.h"
#include "core/os/subprocess.h"

#define INPUT "/dev/stdin"
#define LOADER "/lib64/" OMR_LOADER_NAME

/* Adds what is at `here`, following a symbolic link, as DIRECTORY/NAME. */
static bool add(struct omr_manifest *manifest, const char *here, const char *directory,
		const char *name, struct omr_error *err)
{
	struct omr_manifest_entry entry = {0};
	int file = open(here, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	bool ok = file >= 0 && fstat(file, &entry.status) == 0 &&
		  (!S_ISREG(entry.status.st_mode) || omr_transfer_hash(file, &entry.hash));

	if (!ok)
		omr_error_set_errno(err, "cannot send %s", here);
	omr_close(&file);
	if (!ok || !omr_array_reserve(&manifest->entries, 1, err))
		return false;
	if (asprintf(&entry.there, "%s%s%s", directory, *name ? "/" : "", name) < 0)
		return omr_fail_memory(err);
	entry.here = strdup(here);
	manifest->entries.at[manifest->entries.count++] = entry;
	return entry.here || omr_fail_memory(err);
}

static bool begins_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Returns true for a file of omp-remote's own, which the node has already. */
static bool is_ours(const char *path)
{
	struct omr_path ours, real;

	return omr_path_beside_executable("../" OMR_PRIVATE_DIR, &ours, NULL) &&
	       realpath(path, real.text) && begins_with(real.text, ours.text) &&
	       real.text[strlen(ours.text)] == '/';
}

/* Adds the library of one line that the loader has traced: "NAME => PATH (ADDRESS)", or less. */
static bool add_library(struct omr_manifest *manifest, char *line, struct omr_error *err)
{
	char *name = line + strspn(line, "\t"), *arrow = strstr(name, " => ");
	char *address = strrchr(name, '('), *path = arrow ? arrow + strlen(" => ") : name;

	if (arrow)
		*arrow = '\0';
	if (strcmp(path, "not found") == 0)
		return omr_fail(
			err, OMR_ERR_INVALID,
			"the program needs %s, which is not found; put its directory on LD_LIBRARY_PATH",
			name);
	if (!address || address <= path || !strchr(path, '/'))
		return true;
	address[-1] = '\0';
	if (is_ours(path) || strcmp(basename(name), OMR_LOADER_NAME) == 0)
		return true;
	if (strchr(name, '/'))
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"the program names the library %s by its path, which the node lacks; "
			"link it with -L and -l, or give it a soname",
			name);
	return add(manifest, path, OMR_PROGRAM_DIR, name, err);
}

bool omr_manifest_add_program(struct omr_manifest *manifest, const char *program,
			      char *const *environment, struct omr_error *err)
{
	struct omr_buffer trace = {0};
	struct omr_path real;
	bool ok =
		(realpath(program, real.text) || omr_fail_errno(err, "cannot send %s", program)) &&
		add(manifest, real.text, OMR_PROGRAM_DIR, basename(real.text), err) &&
		omr_subprocess_run((const char *[]){LOADER, real.text, NULL}, environment, &trace,
				   NULL, err);

	if (ok)
		manifest->program = manifest->entries.at[manifest->entries.count - 1].there;
	for (char *line; ok && (line = omr_buffer_take_line(&trace));)
		ok = add_library(manifest, line, err);
	omr_buffer_free(&trace);
	return ok && add(manifest, LOADER, OMR_PROGRAM_DIR, OMR_LOADER_NAME, err);
}

/* Spells a relative path without "." or needless slashes. Returns false if it has a "..". */
static bool tidy(const char *path, struct omr_path *tidied)
{
	char *end = tidied->text;

	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		if (length == 2 && begins_with(path, ".."))
			return false;
		if (length == 1 && *path == '.')
			continue;
		if (end > tidied->text)
			*end++ = '/';
		end = mempcpy(end, path, length);
	}
	*end = '\0';
	return true;
}

bool omr_manifest_place(const char *path, struct omr_path *place, struct omr_error *err)
{
	struct omr_path real, working;
	size_t length;

	if (strlen(path) >= PATH_MAX || !realpath(path, real.text) ||
	    !getcwd(working.text, PATH_MAX))
		return omr_fail_errno(err, "cannot send %.1000s", path);
	if (path[0] != '/' && tidy(path, place))
		return true;
	length = strlen(working.text);
	if (begins_with(real.text, working.text) && strchr("/", real.text[length]))
		return tidy(real.text + length, place);
	return (tidy(basename(path), place) && place->text[0]) || tidy(basename(real.text), place);
}

static bool add_entry(struct omr_manifest *manifest, const FTSENT *entry, const char *place,
		      size_t top_length, struct omr_error *err)
{
	const char *rest = entry->fts_path + top_length;
	struct omr_path name;

	rest += strspn(rest, "/");
	if (entry->fts_errno) {
		errno = entry->fts_errno;
		return omr_fail_errno(err, "cannot send %s", entry->fts_path);
	}
	if (entry->fts_info == FTS_F || entry->fts_info == FTS_D)
		return omr_path_format(&name, err, "%s%s%s", place, *place && *rest ? "/" : "",
				       rest) &&
		       add(manifest, entry->fts_path, OMR_WORK_DIR, name.text, err);
	if (entry->fts_info != FTS_DP && entry->fts_level == 0)
		return omr_fail(err, OMR_ERR_INVALID, "cannot send %s: it is no file or directory",
				entry->fts_path);
	/* A symbolic link may lead to anything, and only what the user has named may leave. */
	if (entry->fts_info != FTS_DP)
		omr_print_notice("%s is not a plain file, so it is left out unless --send names it",
				 entry->fts_path);
	return true;
}

bool omr_manifest_add_path(struct omr_manifest *manifest, const char *path, struct omr_error *err)
{
	struct omr_path place;
	bool ok = omr_manifest_place(path, &place, err);
	FTS *walk = ok ? fts_open((char *[]){(char *)path, NULL},
				  FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL)
		       : NULL;

	if (!walk)
		return ok && omr_fail_errno(err, "cannot send %s", path);
	for (FTSENT *entry; ok && (entry = fts_read(walk));)
		ok = add_entry(manifest, entry, place.text,
			       entry->fts_level ? strlen(path) - (path[strlen(path) - 1] == '/')
						: entry->fts_pathlen,
			       err);
	fts_close(walk);
	return ok;
}

bool omr_manifest_add_input(struct omr_manifest *manifest, struct omr_error *err)
{
	struct stat status;

	/* A file that the shell opened may not be ours to open again. It then passes as a stream.
	 */
	manifest->has_input = fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode) &&
			      status.st_size > 0 && access(INPUT, R_OK) == 0;
	return !manifest->has_input || add(manifest, INPUT, OMR_PROGRAM_DIR, OMR_INPUT_NAME, err);
}

static int by_place(const void *left, const void *right)
{
	return strcmp(((const struct omr_manifest_entry *)left)->there,
		      ((const struct omr_manifest_entry *)right)->there);
}

bool omr_manifest_finish(struct omr_manifest *manifest, struct omr_error *err)
{
	omr_array_sort(&manifest->entries, by_place);
	for (size_t i = 1; i < manifest->entries.count; i++) {
		const struct omr_manifest_entry *a = &manifest->entries.at[i - 1], *b = a + 1;

		if (by_place(a, b) == 0 &&
		    (a->status.st_ino != b->status.st_ino || a->status.st_dev != b->status.st_dev))
			return omr_fail(
				err, OMR_ERR_INVALID,
				"%s and %s would have the same name on the node; rename one",
				a->here, b->here);
	}
	return true;
}

const struct omr_manifest_entry *omr_manifest_find(const struct omr_manifest *manifest,
						   const char *path)
{
	struct omr_path there, tidied;

	if (strlen(path) >= PATH_MAX || !tidy(path, &tidied) ||
	    !omr_path_format(&there, NULL, OMR_WORK_DIR "/%s", tidied.text))
		return NULL;
	return omr_array_search(&manifest->entries,
				&(struct omr_manifest_entry){.there = there.text}, by_place);
}
