/* Helpers for files, directories and descriptors. No reader sees a partly replaced file. */
#ifndef OMR_CORE_OS_FILE_H
#define OMR_CORE_OS_FILE_H

#include <stddef.h>
#include <sys/types.h>

#include "core/util/error.h"

/* Creates the directory and any missing parents, with mode 0700. */
bool omr_directory_make(const char *path, struct omr_error *err);

/* Creates the directory and locks it against other editors until the descriptor is closed. */
bool omr_directory_lock(const char *path, int *descriptor, struct omr_error *err);

/* Reads a whole file and appends a NUL. The caller frees `*text`; a missing file gives NULL. */
bool omr_file_read(const char *path, size_t limit, char **text, size_t *size,
		   struct omr_error *err);
/* Returns the text of /proc/PID/NAME, for the caller to free, or NULL if it cannot be read. */
char *omr_file_read_proc(pid_t pid, const char *name, size_t limit, size_t *size);

/*
 * Replaces a file atomically, keeping its owner and permissions, or creates one with mode 0600. The
 * caller holds the directory's lock.
 */
bool omr_file_replace(const char *path, const void *bytes, size_t size, struct omr_error *err);

struct omr_boot_id {
	char text[40]; /* empty if it is unknown */
};

/* Returns the kernel's boot id, which identifies this machine until it next boots. */
struct omr_boot_id omr_boot_id(void);

/* Writes all the bytes, retrying after signals and short writes. On failure, errno says why. */
bool omr_write_all(int descriptor, const void *bytes, size_t size);

/* Closes a descriptor unless it is negative, and sets it to -1. */
void omr_close(int *descriptor);
/* Closes each of the descriptors that is not negative. */
void omr_close_all(const int *descriptors, size_t count);
/* Closes every descriptor from `first` up. It uses only system calls, so it is safe after fork. */
void omr_close_from(unsigned first);

#endif
