#include "server/cache/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/path.h"

#define BLOCKS "blocks"
#define INDEX "index"

enum {
	DIGITS = 16,
	LARGEST_INDEX = 1 << 20,
};

/* Returns a segment file's path. One that is too long comes out empty, and so fails on use. */
static struct omr_path path_of(const struct omr_segment_name *name, const char *suffix)
{
	struct omr_path path;

	if (!omr_path_format(&path, NULL, "%s/%s/%0*" PRIx64 ".%s", name->dir, name->key, DIGITS,
			     name->number, suffix))
		path.text[0] = '\0';
	return path;
}

uint64_t omr_segment_number(const char *file_name)
{
	const char *suffix = file_name + DIGITS;

	if (strspn(file_name, "0123456789abcdef") != DIGITS ||
	    (strcmp(suffix, "." BLOCKS) != 0 && strcmp(suffix, "." INDEX) != 0))
		return 0;
	return strtoull(file_name, NULL, 16);
}

struct omr_segment_info omr_segment_read_info(const struct omr_segment_name *name)
{
	struct omr_segment_info info = {0};
	struct stat status;
	char *index = NULL;
	size_t size = 0;

	if (stat(path_of(name, BLOCKS).text, &status) == 0)
		info.size = (uint64_t)status.st_size;
	if (stat(path_of(name, INDEX).text, &status) || !S_ISREG(status.st_mode))
		return info;
	omr_file_read(path_of(name, INDEX).text, LARGEST_INDEX, &index, &size, NULL);
	return (struct omr_segment_info){
		(struct omr_block_record *)index, size / sizeof(*info.records),
		info.size + (uint64_t)status.st_size, (uint64_t)status.st_mtime};
}

static int open_file(const struct omr_segment_name *name, const char *suffix, int flags)
{
	return open(path_of(name, suffix).text, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
}

bool omr_segment_read(const struct omr_segment_name *name, const struct omr_block_record *record,
		      void *bytes)
{
	int file = open_file(name, BLOCKS, O_RDONLY);
	bool ok = file >= 0 && pread(file, bytes, record->size, record->offset) == record->size;

	omr_close(&file);
	return ok;
}

static bool write_at(const struct omr_segment_name *name, const char *suffix, size_t offset,
		     const void *bytes, size_t size, struct omr_error *err)
{
	int file = open_file(name, suffix, O_WRONLY | O_CREAT);
	struct omr_path dir;
	bool ok;

	if (file < 0 && errno == ENOENT) {
		if (!omr_path_format(&dir, err, "%s/%s", name->dir, name->key) ||
		    !omr_directory_make(dir.text, err))
			return false;
		file = open_file(name, suffix, O_WRONLY | O_CREAT);
	}
	ok = (file >= 0 && lseek(file, (off_t)offset, SEEK_SET) >= 0 &&
	      omr_write_all(file, bytes, size)) ||
	     omr_fail_errno(err, "cannot write in %s", name->dir);
	omr_close(&file);
	return ok;
}

bool omr_segment_append(const struct omr_segment_name *name, size_t position,
			const struct omr_block_record *record, const void *bytes,
			struct omr_error *err)
{
	return write_at(name, BLOCKS, record->offset, bytes, record->size, err) &&
	       write_at(name, INDEX, position * sizeof(*record), record, sizeof(*record), err);
}

void omr_segment_touch(const struct omr_segment_name *name)
{
	utimensat(AT_FDCWD, path_of(name, INDEX).text, NULL, AT_SYMLINK_NOFOLLOW);
}

void omr_segment_delete(const struct omr_segment_name *name)
{
	unlink(path_of(name, BLOCKS).text);
	unlink(path_of(name, INDEX).text);
}
