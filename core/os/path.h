/* Paths: building them, and finding the product's own files. */
#ifndef OMR_CORE_OS_PATH_H
#define OMR_CORE_OS_PATH_H

#include <limits.h>

#include "core/util/error.h"

struct omr_path {
	char text[PATH_MAX];
};

bool omr_path_format(struct omr_path *path, struct omr_error *err, const char *format, ...)
	OMR_PRINTF(3, 4);

/* The folder that holds a file. */
struct omr_path omr_path_directory(const char *file);

/* A path relative to the folder that holds the running executable, with links resolved. */
bool omr_path_beside_executable(const char *relative, struct omr_path *path, struct omr_error *err);

/* Our folder in the XDG folder that `variable` names, or else under HOME/`fallback`. */
bool omr_path_xdg(const char *variable, const char *fallback, struct omr_path *path,
		  struct omr_error *err);

#endif
