/* Files and folders: finding our own, and changing them so that no reader sees half a change. */
#ifndef OMR_CORE_OS_FILE_H
#define OMR_CORE_OS_FILE_H

#include <stddef.h>

#include "core/util/error.h"

/* Like mkdir -p. What it creates is private. */
bool omr_directory_make(const char *path, struct omr_error *err);

/* Makes the folder and locks it against other editors, until the descriptor is closed. */
bool omr_directory_lock(const char *path, int *descriptor, struct omr_error *err);

/* Reads a whole file and adds a NUL. The caller frees it. A missing file gives NULL. */
bool omr_file_read(const char *path, size_t limit, char **text, size_t *size,
		   struct omr_error *err);

/*
 * Replaces a file in one step, keeping its owner and permissions, or creates a private one. The
 * caller holds the folder's lock.
 */
bool omr_file_replace(const char *path, const void *bytes, size_t size, struct omr_error *err);

struct omr_boot_id {
	char text[40]; /* empty if it is unknown */
};

/* Names this machine until it next boots. */
struct omr_boot_id omr_boot_id(void);

/* Retries after signals and short writes. On failure, errno says why. */
bool omr_write_all(int descriptor, const void *bytes, size_t size);

/* Closes every descriptor from `first` up. Makes system calls only. */
void omr_close_from(unsigned first);

#endif
