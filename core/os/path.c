#include "core/os/path.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

bool omr_path_beside_executable(const char *relative, struct omr_path *path, struct omr_error *err)
{
	struct omr_path self = {""}, joined;

	/* Avoid realpath(), which fails once an upgrade has replaced the running file. */
	if (readlink("/proc/self/exe", self.text, sizeof(self.text) - 1) <= 0)
		return omr_fail_errno(err, "cannot find this program through /proc/self/exe");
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
