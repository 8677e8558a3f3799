#include "core/os/path.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <unistd.h>

bool omr_path_format(struct omr_path *path, struct omr_error *err, const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(path->text, sizeof(path->text), format, args);
	va_end(args);
	if (length < 0 || (size_t)length >= sizeof(path->text))
		return omr_fail(err, OMR_ERR_INVALID, "the path %.200s... is too long", path->text);
	return true;
}

struct omr_path omr_path_directory(const char *file)
{
	const char *slash = strrchr(file, '/');
	struct omr_path directory = {"."};

	if (slash)
		snprintf(directory.text, sizeof(directory.text), "%.*s",
			 slash == file ? 1 : (int)(slash - file), file);
	return directory;
}

static bool find_executable(struct omr_path *self, struct omr_error *err)
{
	/* If Linux has loaded no interpreter, then the launcher has run the loader as the program.
	 */
	if (!getauxval(AT_BASE))
		return omr_path_format(self, err, "%s%s",
				       program_invocation_name[0] == '/' ? "" : "./",
				       program_invocation_name);
	/* Avoid realpath(), which fails once an upgrade has replaced the running file. */
	*self = (struct omr_path){""};
	return readlink("/proc/self/exe", self->text, sizeof(self->text) - 1) > 0 ||
	       omr_fail_errno(err, "cannot find this program through /proc/self/exe");
}

void omr_path_name_process(void)
{
	struct omr_path self;

	if (find_executable(&self, NULL) && basename(self.text)[0] == '.')
		prctl(PR_SET_NAME, basename(self.text) + 1);
}

bool omr_path_beside_executable(const char *relative, struct omr_path *path, struct omr_error *err)
{
	struct omr_path self, joined;

	if (!find_executable(&self, err))
		return false;
	*strrchr(self.text, '/') = '\0';
	if (!omr_path_format(&joined, err, "%s/%s", self.text, relative))
		return false;
	if (!realpath(joined.text, path->text))
		return omr_fail_errno(err, "the installation is incomplete; reinstall it: %s",
				      joined.text);
	return true;
}

bool omr_path_xdg(const char *variable, const char *fallback, struct omr_path *path,
		  struct omr_error *err)
{
	const char *directory = getenv(variable), *home = getenv("HOME");

	/* The XDG specification says to ignore a relative path. */
	if (directory && directory[0] == '/')
		return omr_path_format(path, err, "%s/omp-remote", directory);
	if (!home || home[0] != '/')
		return omr_fail(
			err, OMR_ERR_INVALID,
			"there is no directory for omp-remote's files: set HOME or %s to an "
			"absolute path",
			variable);
	return omr_path_format(path, err, "%s/%s/omp-remote", home, fallback);
}
