#include "client/on_node/runner/file_store.h"

#include <dirent.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "client/on_node/file_transfer.h"
#include "core/os/file.h"
#include "core/util/text.h"

#define STORE "../../files"
#define RUNS ".."
#define NEW_COPY "new-copy" /* in the run's directory */
#define STORE_LIMIT (UINT64_C(2) << 30)

enum {
	LARGEST_FILE = 512 << 20,
	IDLE_SECONDS = 30 * 24 * 3600,
};

struct stored_entry {
	char name[NAME_MAX + 1];
	time_t used;
	uint64_t size;
};

typedef OMR_ARRAY(struct stored_entry) entry_list;

static struct omr_text path_of(struct omr_hash hash)
{
	return omr_text_format(STORE "/%016" PRIx64 "%016" PRIx64, hash.high, hash.low);
}

static bool copy_contents(int to, int from)
{
	off_t offset = 0;
	ssize_t copied;

	while ((copied = sendfile(to, from, &offset, LARGEST_FILE)) > 0)
		continue;
	return copied == 0;
}

bool omr_file_store_get(struct omr_hash hash, int file)
{
	int copy = open(path_of(hash).text, O_RDONLY | O_CLOEXEC);
	struct omr_hash found;
	bool ok = copy >= 0 && copy_contents(file, copy) && omr_transfer_hash(file, &found) &&
		  omr_hash_equal(found, hash);

	if (ok)
		futimens(copy, NULL);
	omr_close(&copy);
	return ok;
}

void omr_file_store_put(struct omr_hash hash, int file)
{
	struct stat status;
	int copy;

	if (fstat(file, &status) || status.st_size > LARGEST_FILE ||
	    (copy = open(NEW_COPY, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)) < 0)
		return;
	if (!copy_contents(copy, file) || rename(NEW_COPY, path_of(hash).text))
		unlink(NEW_COPY);
	close(copy);
}

static int newest_first(const void *left, const void *right)
{
	const struct stored_entry *a = left, *b = right;

	return (a->used < b->used) - (a->used > b->used);
}

/* Deletes a directory's entries that are idle, and the oldest beyond `limit` bytes. */
static void trim(const char *directory, uint64_t limit)
{
	DIR *listing = opendir(directory);
	int descriptor = listing ? dirfd(listing) : -1;
	entry_list entries = {0};
	uint64_t total = 0;
	struct stat status;

	for (struct dirent *found; listing && (found = readdir(listing));) {
		struct stored_entry entry;

		if (found->d_name[0] == '.' || descriptor < 0 ||
		    fstatat(descriptor, found->d_name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		entry = (struct stored_entry){.used = status.st_mtime,
					      .size = (uint64_t)status.st_size};
		memcpy(entry.name, found->d_name, strlen(found->d_name));
		if (!omr_array_push(&entries, entry, NULL))
			break;
	}
	omr_array_sort(&entries, newest_first);
	for (size_t i = 0; i < entries.count; i++)
		if ((total += entries.at[i].size) > limit ||
		    entries.at[i].used < time(NULL) - IDLE_SECONDS)
			omr_remove_tree(
				omr_text_format("%s/%s", directory, entries.at[i].name).text);
	free(entries.at);
	if (listing)
		closedir(listing);
}

void omr_file_store_trim(void)
{
	trim(STORE, STORE_LIMIT);
	trim(RUNS, UINT64_MAX);
}

void omr_remove_tree(const char *path)
{
	FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV,
			     NULL);

	for (FTSENT *entry; walk && (entry = fts_read(walk));)
		if (entry->fts_info == FTS_D)
			chmod(entry->fts_accpath, 0700);
		else
			remove(entry->fts_accpath);
	if (walk)
		fts_close(walk);
}
