/*
 * Files that people edit, with two fields to a line: authorised keys and saved
 * servers. The second field is the rest of the line. Blank lines, comments, stray
 * spaces, CRLF and a byte-order mark mean nothing, and an edit preserves them.
 */
#ifndef OMR_CORE_CONFIG_TABLE_FILE_H
#define OMR_CORE_CONFIG_TABLE_FILE_H

#include "core/os/path.h"
#include "core/util/array.h"

struct omr_row {
	const char *first, *second; /* `second` may be empty */
	unsigned line;
	size_t begin, end; /* the line's bytes in the file */
};

struct omr_table_file {
	struct omr_path path;
	OMR_ARRAY(struct omr_row) rows;
	char *original, *fields;
	size_t size;
	int lock; /* or -1 */
};

/* A missing file is an empty one. */
bool omr_table_file_read(struct omr_table_file *file, const char *directory, const char *name,
			 struct omr_error *err);
/* Reads it too, and keeps other editors out of the folder until the file is freed. */
bool omr_table_file_edit(struct omr_table_file *file, const char *directory, const char *name,
			 struct omr_error *err);
bool omr_table_file_read_path(struct omr_table_file *file, const char *path, struct omr_error *err);
bool omr_table_file_edit_path(struct omr_table_file *file, const char *path, struct omr_error *err);
void omr_table_file_free(struct omr_table_file *file);

/* Makes one string of the row's two fields again, which the caller may cut up in its own way. */
char *omr_table_file_rejoin(struct omr_table_file *file, const struct omr_row *row);

/* Puts the file and the row's line in front of the error, and returns false. */
bool omr_table_file_add_context(const struct omr_table_file *file, const struct omr_row *row,
				struct omr_error *err);

/* For a file being edited. Each rewrites it on disk, and leaves `file` as it was. */
bool omr_table_file_append(const struct omr_table_file *file, const char *first, const char *second,
			   struct omr_error *err);
/*
 * Removes the rows whose second field is `second`. It leaves a comment rather than an empty file,
 * which would look like one that is about to be written.
 */
bool omr_table_file_remove(const struct omr_table_file *file, const char *second,
			   struct omr_error *err);

#endif
