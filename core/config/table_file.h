/*
 * Reads and edits text files with two fields to a line, such as authorised keys and saved servers.
 * The second field is the rest of the line. Blank lines, comments, extra spaces, CRLF and a
 * byte-order mark are ignored, and an edit preserves them.
 */
#ifndef OMR_CORE_CONFIG_TABLE_FILE_H
#define OMR_CORE_CONFIG_TABLE_FILE_H

#include "core/os/path.h"
#include "core/util/array.h"

struct omr_row {
	char *first, *second; /* `second` may be empty */
	unsigned line;
	size_t begin, end; /* the line's bytes in the file */
};

struct omr_table_file {
	struct omr_path path;
	OMR_ARRAY(struct omr_row) rows;
	char *original, *fields;
	size_t size;
	int lock; /* the descriptor that holds the directory's lock, or -1 */
};

/* Reads the file `name` in the directory. A missing file reads as an empty one. */
bool omr_table_file_read(struct omr_table_file *file, const char *directory, const char *name,
			 struct omr_error *err);
/* Reads the file, and locks its directory against other editors until `file` is freed. */
bool omr_table_file_edit(struct omr_table_file *file, const char *directory, const char *name,
			 struct omr_error *err);
bool omr_table_file_read_path(struct omr_table_file *file, const char *path, struct omr_error *err);
bool omr_table_file_edit_path(struct omr_table_file *file, const char *path, struct omr_error *err);
/* Reads a file without splitting its lines: each row's `first` is the whole line. */
bool omr_table_file_read_lines(struct omr_table_file *file, const char *path,
			       struct omr_error *err);
/* Frees the file, and leaves it empty. A read that fails has done so already. */
void omr_table_file_free(struct omr_table_file *file);

/* Prefixes the error with the file's path and the row's line. Returns false. */
bool omr_table_file_add_context(const struct omr_table_file *file, const struct omr_row *row,
				struct omr_error *err);

/* Adds a row on disk, but not to `file`, which must have been opened for editing. */
bool omr_table_file_append(const struct omr_table_file *file, const char *first, const char *second,
			   struct omr_error *err);
/*
 * Removes the rows whose second field is `second`, on disk but not from `file`, which must have
 * been opened for editing. Leaves a comment rather than an empty file, which would look half
 * written.
 */
bool omr_table_file_remove(const struct omr_table_file *file, const char *second,
			   struct omr_error *err);

#endif
