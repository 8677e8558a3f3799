#include "server/common/dir_archive.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/util/array.h"
#include "core/util/hash.h"
#include "core/util/units.h"

enum {
	DEEPEST = 16,
	DIR_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
};

/* Precedes its content in the archive: a file's bytes, or a directory's entries. */
struct archive_entry {
	uint32_t mode, size;
	char name[NAME_MAX + 1];
};

struct packer {
	OMR_ARRAY(char) bytes;
	bool overflowed;
	struct omr_error *err;
};

static bool fail_overflow(struct packer *packer)
{
	packer->overflowed = true;
	return omr_fail(packer->err, OMR_ERR_UNSUPPORTED,
			"it holds over %s, or directories over %d deep",
			omr_size_text(OMR_DIR_ARCHIVE_LIMIT).text, DEEPEST);
}

static bool extend(struct packer *packer, size_t size)
{
	if (size > OMR_DIR_ARCHIVE_LIMIT - packer->bytes.count)
		return fail_overflow(packer);
	if (!omr_array_reserve(&packer->bytes, size, packer->err))
		return false;
	packer->bytes.count += size;
	return true;
}

static bool pack_file(struct packer *packer, int dir, const char *name, size_t size)
{
	size_t start = packer->bytes.count;
	int file;
	bool ok;

	if (!extend(packer, size))
		return false;
	file = openat(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	ok = file >= 0 && read(file, packer->bytes.at + start, size) == (ssize_t)size;
	omr_close(&file);
	return ok || omr_fail(packer->err, OMR_ERR_SYSTEM, "a file in it cannot be read");
}

static bool pack_dir(struct packer *packer, int parent, const char *name, int depth);

static bool pack_entry(struct packer *packer, int dir, const char *name, int depth)
{
	size_t start = packer->bytes.count;
	struct archive_entry entry = {0};
	struct stat status;

	if (fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW))
		return omr_fail_errno(packer->err, "a file in it cannot be examined");
	/* Empty files are locks and leftovers, of which PoCL adds one in every run. */
	if (!S_ISDIR(status.st_mode) && (!S_ISREG(status.st_mode) || status.st_size == 0))
		return true;
	if (!extend(packer, sizeof(entry)) ||
	    !(S_ISDIR(status.st_mode) ? pack_dir(packer, dir, name, depth + 1)
				      : pack_file(packer, dir, name, (size_t)status.st_size)))
		return false;
	entry.mode = status.st_mode;
	entry.size = (uint32_t)(packer->bytes.count - start - sizeof(entry));
	memcpy(entry.name, name, strnlen(name, NAME_MAX));
	memcpy(packer->bytes.at + start, &entry, sizeof(entry));
	return true;
}

static bool pack_dir(struct packer *packer, int parent, const char *name, int depth)
{
	int dir = openat(parent, name, DIR_FLAGS);
	DIR *listing = dir < 0 ? NULL : fdopendir(dir);
	bool ok;

	if (!listing) {
		omr_error_set_errno(packer->err, "a directory in it cannot be read");
		omr_close(&dir);
		return false;
	}
	ok = depth <= DEEPEST || fail_overflow(packer);
	for (const struct dirent *at; ok && (at = readdir(listing));)
		if (strcmp(at->d_name, ".") != 0 && strcmp(at->d_name, "..") != 0)
			ok = pack_entry(packer, dir, at->d_name, depth);
	closedir(listing);
	return ok;
}

static bool append_hash(struct packer *packer)
{
	size_t size = packer->bytes.count;
	struct omr_hash hash;

	if (!extend(packer, sizeof(hash)))
		return false;
	hash = omr_hash_of(packer->bytes.at, size);
	memcpy(packer->bytes.at + size, &hash, sizeof(hash));
	return true;
}

bool omr_dir_archive_save(const char *dir, const char *file, struct omr_error *err)
{
	struct packer packer = {.err = err};
	bool ok = pack_dir(&packer, AT_FDCWD, dir, 0) && append_hash(&packer) &&
		  omr_file_replace(file, packer.bytes.at, packer.bytes.count, err);

	if (packer.overflowed)
		unlink(file);
	free(packer.bytes.at);
	return ok;
}

static bool unpack_file(int dir, const struct archive_entry *entry, const char *content)
{
	int file = openat(dir, entry->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			  entry->mode & S_IRWXU);
	bool written = file >= 0 && omr_write_all(file, content, entry->size);

	return file >= 0 && close(file) == 0 && written;
}

static bool unpack_dir(int parent, const char *name, const char *bytes, size_t size, int depth);

static bool unpack_entry(int dir, const struct archive_entry *entry, const char *content, int depth)
{
	if (entry->name[NAME_MAX] || strchr(entry->name, '/'))
		return false;
	if (!S_ISDIR(entry->mode))
		return unpack_file(dir, entry, content);
	return depth < DEEPEST && mkdirat(dir, entry->name, S_IRWXU) == 0 &&
	       unpack_dir(dir, entry->name, content, entry->size, depth + 1);
}

static bool unpack_dir(int parent, const char *name, const char *bytes, size_t size, int depth)
{
	int dir = openat(parent, name, DIR_FLAGS);
	struct archive_entry entry;

	if (dir < 0)
		return false;
	while (size >= sizeof(entry)) {
		memcpy(&entry, bytes, sizeof(entry));
		if (entry.size > size - sizeof(entry) ||
		    !unpack_entry(dir, &entry, bytes + sizeof(entry), depth))
			break;
		bytes += sizeof(entry) + entry.size;
		size -= sizeof(entry) + entry.size;
	}
	close(dir);
	return size == 0;
}

bool omr_dir_archive_restore(const char *file, const char *dir)
{
	struct omr_hash hash;
	char *bytes;
	size_t size;
	bool ok;

	if (!omr_file_read(file, OMR_DIR_ARCHIVE_LIMIT, &bytes, &size, NULL))
		return false;
	ok = size >= sizeof(hash);
	if (ok) {
		size -= sizeof(hash);
		memcpy(&hash, bytes + size, sizeof(hash));
		ok = omr_hash_equal(hash, omr_hash_of(bytes, size)) &&
		     unpack_dir(AT_FDCWD, dir, bytes, size, 0);
	}
	free(bytes);
	return ok;
}
