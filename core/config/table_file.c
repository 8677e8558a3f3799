#include "core/config/table_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/os/file.h"

enum {
	SIZE_LIMIT = 16 << 20
};

#define SPACES " \t"

/* Returns the line without its comment and its outer spaces, which it cuts off in place. */
static char *strip(char *line)
{
	char *end;

	line += strspn(line, SPACES);
	for (end = line; *end; end++)
		if (*end == '#' && (end == line || strchr(SPACES, end[-1])))
			break;
	while (end > line && strchr(SPACES, end[-1]))
		end--;
	*end = '\0';
	return line;
}

static bool parse(struct omr_table_file *file, struct omr_error *err)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	struct omr_row row = {0};

	if (strlen(file->original) != file->size)
		return omr_fail(err, OMR_ERR_INVALID, "%s is not plain text; save it as UTF-8",
				file->path.text);
	file->fields = strdup(file->original);
	if (!file->fields)
		return omr_fail_memory(err);
	if (strncmp(file->fields, byte_order_mark, strlen(byte_order_mark)) == 0)
		row.end = strlen(byte_order_mark);

	while (row.end < file->size) {
		char *line = file->fields + row.end;
		size_t length = strcspn(line, "\r\n");

		row.line++;
		row.begin = row.end;
		row.end +=
			length + (strncmp(line + length, "\r\n", 2) == 0 ? 2 : line[length] != 0);
		line[length] = '\0';
		row.first = strip(line);
		if (row.first[0] && !omr_array_push(&file->rows, row, err))
			return false;
	}
	return true;
}

bool omr_table_file_read_lines(struct omr_table_file *file, const char *path, struct omr_error *err)
{
	*file = (struct omr_table_file){.lock = -1};
	if (omr_path_format(&file->path, err, "%s", path) &&
	    omr_file_read(file->path.text, SIZE_LIMIT, &file->original, &file->size, err) &&
	    (!file->original || parse(file, err)))
		return true;
	omr_table_file_free(file);
	return false;
}

bool omr_table_file_read_path(struct omr_table_file *file, const char *path, struct omr_error *err)
{
	if (!omr_table_file_read_lines(file, path, err))
		return false;
	for (size_t i = 0; i < file->rows.count; i++) {
		char *end = file->rows.at[i].first + strcspn(file->rows.at[i].first, SPACES);

		file->rows.at[i].second = end + strspn(end, SPACES);
		*end = '\0';
	}
	return true;
}

bool omr_table_file_edit_path(struct omr_table_file *file, const char *path, struct omr_error *err)
{
	int lock;

	if (!omr_directory_lock(omr_path_directory(path).text, &lock, err))
		return false;
	if (!omr_table_file_read_path(file, path, err)) {
		close(lock);
		return false;
	}
	file->lock = lock;
	return true;
}

bool omr_table_file_read(struct omr_table_file *file, const char *directory, const char *name,
			 struct omr_error *err)
{
	struct omr_path path;

	return omr_path_format(&path, err, "%s/%s", directory, name) &&
	       omr_table_file_read_path(file, path.text, err);
}

bool omr_table_file_edit(struct omr_table_file *file, const char *directory, const char *name,
			 struct omr_error *err)
{
	struct omr_path path;

	return omr_path_format(&path, err, "%s/%s", directory, name) &&
	       omr_table_file_edit_path(file, path.text, err);
}

void omr_table_file_free(struct omr_table_file *file)
{
	omr_close(&file->lock);
	free(file->rows.at);
	free(file->original);
	free(file->fields);
	*file = (struct omr_table_file){.lock = -1};
}

bool omr_table_file_add_context(const struct omr_table_file *file, const struct omr_row *row,
				struct omr_error *err)
{
	omr_error_prepend(err, "%s:%u: ", file->path.text, row->line);
	return false;
}

bool omr_table_file_append(const struct omr_table_file *file, const char *first, const char *second,
			   struct omr_error *err)
{
	const char *old = file->size ? file->original : "";
	const char *unfinished = file->size && old[file->size - 1] != '\n' ? "\n" : "";
	char *text;
	bool ok;

	if (asprintf(&text, "%s%s%s %s\n", old, unfinished, first, second) < 0)
		return omr_fail_memory(err);
	ok = omr_file_replace(file->path.text, text, strlen(text), err);
	free(text);
	return ok;
}

bool omr_table_file_remove(const struct omr_table_file *file, const char *second,
			   struct omr_error *err)
{
	static const char nothing[] = "# Every line has been removed.\n";
	char *text = strdup(file->size ? file->original : "");
	bool ok;

	if (!text)
		return omr_fail_memory(err);
	for (size_t i = file->rows.count; i-- > 0;) {
		const struct omr_row *row = &file->rows.at[i];

		if (strcmp(row->second, second) == 0)
			memmove(text + row->begin, text + row->end, strlen(text + row->end) + 1);
	}
	ok = text[0] ? omr_file_replace(file->path.text, text, strlen(text), err)
		     : omr_file_replace(file->path.text, nothing, strlen(nothing), err);
	free(text);
	return ok;
}
