/* Builds paths, and finds omp-remote's installed files and the user's directories. */
#ifndef OMR_CORE_OS_PATH_H
#define OMR_CORE_OS_PATH_H

#include <limits.h>

#include "core/util/error.h"

struct omr_path {
	char text[PATH_MAX];
};

bool omr_path_format(struct omr_path *path, struct omr_error *err, const char *format, ...)
	OMR_PRINTF(3, 4);

/* Returns the directory that holds the file. */
struct omr_path omr_path_directory(const char *file);

/* Gives a program that the launcher has started its usual name, for `ps` and `pkill`. */
void omr_path_name_process(void);
/* Resolves a path relative to the running executable's directory, following symbolic links. */
bool omr_path_beside_executable(const char *relative, struct omr_path *path, struct omr_error *err);

/* Finds omp-remote's directory in the XDG directory that `variable` names, or HOME/`fallback`. */
bool omr_path_xdg(const char *variable, const char *fallback, struct omr_path *path,
		  struct omr_error *err);

#endif
