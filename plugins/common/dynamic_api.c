/*
 * Inside the sandbox, the dynamic loader reports an unreadable file as missing. So a child process
 * first opens the library with no sandbox, and records every file that the loader opened for it.
 */
#include "plugins/common/dynamic_api.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/path.h"
#include "core/util/array.h"

/* What the child learns, in memory that it shares with its parent. */
struct library_search {
	const struct omr_dynamic_api *library;
	struct omr_error failure;
	size_t count;
	struct omr_path files[128]; /* the library, then its dependencies */
};

/* omr_dynamic_api_find() stores the library's path in `found`, or else an error in `failure`. */
static struct omr_path found;
static struct omr_error failure;

bool omr_run_in_child(void (*function)(void *context), void *context)
{
	pid_t child = fork();
	int status;

	if (child == 0) {
		omr_close_from(STDERR_FILENO + 1);
		function(context);
		_exit(0);
	}
	return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* Opens `name`. Returns true if the file exists, which ends the search even if it does not load. */
static bool try_file(struct library_search *search, const char *name)
{
	void *handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);
	const char *reason = dlerror();
	struct link_map *object;

	if (handle && dlinfo(handle, RTLD_DI_LINKMAP, &object) == 0) {
		for (; object && search->count < OMR_LENGTH(search->files); object = object->l_next)
			snprintf(search->files[search->count++].text, PATH_MAX, "%s",
				 object->l_name);
		return true;
	}
	/* dlerror() begins with the file at fault, whose name has a directory if it was found. */
	if (!strchr(name, '/') && strncmp(reason, name, strlen(name)) == 0)
		return false;
	omr_error_set(
		&search->failure, OMR_ERR_UNSUPPORTED,
		"%s cannot be loaded: %s; reinstall %s, or add the directories of what it needs "
		"to LD_LIBRARY_PATH",
		name, reason, search->library->product);
	return true;
}

static bool try_pattern(struct library_search *search, const char *prefix, const char *pattern)
{
	struct omr_path path;
	glob_t files = {0};
	bool exists = false;

	if (omr_path_format(&path, NULL, "%s%s/%s", prefix, pattern, search->library->soname))
		glob(path.text, 0, NULL, &files);
	for (size_t i = files.gl_pathc; !exists && i-- > 0;)
		exists = try_file(search, files.gl_pathv[i]);
	globfree(&files);
	return exists;
}

static bool try_search_dir(struct library_search *search,
			   const struct omr_dynamic_api_search_dir *dir)
{
	if (!dir->path)
		return try_file(search, search->library->soname);
	if (!dir->variable)
		return try_pattern(search, "", dir->path);
	/* This splits the child's own copy of the variable. */
	for (char *rest = getenv(dir->variable), *prefix; (prefix = strsep(&rest, ":"));)
		if (prefix[0] == '/' && try_pattern(search, prefix, dir->path))
			return true;
	return false;
}

static void search_for_library(void *context)
{
	struct library_search *search = context;
	const struct omr_dynamic_api *library = search->library;
	const struct omr_dynamic_api_search_dir *end =
		library->search_dirs + library->search_dir_count;

	for (const struct omr_dynamic_api_search_dir *dir = library->search_dirs; dir < end; dir++)
		if (try_search_dir(search, dir))
			return;
	omr_error_set(&search->failure, OMR_ERR_UNSUPPORTED, "%s is not on the loader's path",
		      library->soname);
	for (const struct omr_dynamic_api_search_dir *dir = library->search_dirs; dir < end; dir++)
		if (dir->path)
			omr_error_append(&search->failure, ", nor in %s%s%s",
					 dir->variable ? "$" : "",
					 dir->variable ? dir->variable : "", dir->path);
	omr_error_append(&search->failure, "; install %s, or add its directory to LD_LIBRARY_PATH",
			 library->product);
}

/* Lets the sandbox read `file` and the libraries beside it, which a driver may open later. */
static void allow_file(const struct omr_dynamic_api *library, const struct omr_sandbox *sandbox,
		       const char *file)
{
	struct omr_path directory = omr_path_directory(file), data_path;
	struct omr_path target;

	sandbox->allow_libraries(directory.text);
	/* Landlock checks a symbolic link's target, which may be in a directory not yet allowed. */
	if (realpath(file, target.text) &&
	    strcmp(omr_path_directory(target.text).text, directory.text) != 0)
		sandbox->allow_libraries(omr_path_directory(target.text).text);
	if (library->data_path &&
	    omr_path_format(&data_path, NULL, "%s/%s", directory.text, library->data_path))
		sandbox->allow(data_path.text, OMR_ACCESS_READ);
}

bool omr_dynamic_api_find(const struct omr_dynamic_api *library, const struct omr_sandbox *sandbox)
{
	struct library_search *search = mmap(NULL, sizeof(*search), PROT_READ | PROT_WRITE,
					     MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (search == MAP_FAILED)
		return omr_fail_errno(&failure, "cannot look for %s", library->soname);
	search->library = library;
	if (!omr_run_in_child(search_for_library, search))
		omr_error_set(&search->failure, OMR_ERR_SYSTEM,
			      "the process that looks for %s crashed or could not start; check "
			      "`ulimit -u`, and that other programs can use %s",
			      library->soname, library->product);
	failure = search->failure;
	found = search->files[0];
	for (size_t i = 0; i < search->count; i++)
		allow_file(library, sandbox, search->files[i].text);
	munmap(search, sizeof(*search));
	return !failure.text[0];
}

bool omr_dynamic_api_import(const struct omr_dynamic_api *library, struct omr_error *err)
{
	const struct omr_dynamic_api_symbol *imports = library->imports;
	const char *reason;
	void *handle;

	if (failure.text[0])
		return omr_fail(err, failure.cause, "%s", failure.text);
	handle = dlopen(found.text, RTLD_NOW | RTLD_LOCAL);
	if (!handle) {
		reason = dlerror();
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"%s loads outside the sandbox, but inside it a worker cannot read %.*s; "
			"make that readable to the server's user, or add --sandbox-allow "
			"%s:read=DIRECTORY",
			found.text, (int)strcspn(reason, ":"), reason, library->backend);
	}
	for (size_t i = 0; i < library->import_count; i++) {
		void *function = dlsym(handle, imports[i].name);

		if (!function)
			return omr_fail(err, OMR_ERR_UNSUPPORTED, "%s lacks %s; install %s",
					found.text, imports[i].name, library->product);
		memcpy(imports[i].pointer, &function, sizeof(function));
	}
	return true;
}
