/* Sends back what the program has made or changed in its working directory, and its reports. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/on_node/runner/runner.h"
#include "core/os/file.h"
#include "core/util/text.h"

static int by_path(const void *left, const void *right)
{
	return strcmp(((const struct omr_given_file *)left)->path,
		      ((const struct omr_given_file *)right)->path);
}

static bool is_as_given(const struct omr_runner *runner, char *path, int file)
{
	const struct omr_given_file *given =
		omr_array_search(&runner->files, &(struct omr_given_file){.path = path}, by_path);
	struct omr_hash hash;

	return given && omr_transfer_hash(file, &hash) && omr_hash_equal(hash, given->hash);
}

static void tell_of_failure(struct omr_runner *runner, const char *path, const char *why)
{
	omr_message_queue_text(&runner->proxy, OMR_MESSAGE_NOTICE, 1,
			       omr_text_format("%s cannot come back: %s", path, why).text);
}

/* Returns false if the proxy has gone. */
static bool send_file(struct omr_runner *runner, const FTSENT *entry, const char *name,
		      enum omr_message_kind kind)
{
	int file = open(entry->fts_accpath, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	bool ok = true;

	if (file < 0) {
		tell_of_failure(runner, name, strerror(errno));
	} else if (!is_as_given(runner, entry->fts_path, file)) {
		omr_message_queue_text(&runner->proxy, kind,
				       entry->fts_statp->st_mode & ACCESSPERMS, name);
		ok = omr_transfer_send(&runner->proxy, file);
	}
	omr_close(&file);
	return ok;
}

static void send_tree(struct omr_runner *runner, char *top, enum omr_message_kind kind)
{
	FTS *walk = fts_open((char *[]){top, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	bool ok = true;

	if (!walk)
		tell_of_failure(runner, top, strerror(errno));
	for (FTSENT *entry; ok && walk && (entry = fts_read(walk));) {
		const char *name = entry->fts_path + (entry->fts_level ? strlen(top) + 1 : 0);

		if (entry->fts_info == FTS_F)
			ok = send_file(runner, entry, name, kind);
		else if (entry->fts_info == FTS_D && entry->fts_level)
			omr_message_queue_text(&runner->proxy, OMR_MESSAGE_DIRECTORY, 0, name);
		else if (entry->fts_errno)
			tell_of_failure(runner, name, strerror(entry->fts_errno));
		else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP)
			omr_message_queue_text(
				&runner->proxy, OMR_MESSAGE_NOTICE, 0,
				omr_text_format("%s is not a plain file, so it does not come back",
						name)
					.text);
	}
	if (walk)
		fts_close(walk);
}

/* Names what the program has written to "..", so that the run's directory is not removed. */
static void tell_of_strays(struct omr_runner *runner)
{
	DIR *top = opendir(".");

	for (const struct dirent *entry; top && (entry = readdir(top));)
		if (fnmatch("@(.|..|config|" OMR_PROGRAM_DIR "|" OMR_WORK_DIR "|" OMR_REPORT_DIR
			    ")",
			    entry->d_name, FNM_EXTMATCH) != 0)
			tell_of_failure(runner, omr_text_format("../%s", entry->d_name).text,
					"it is outside the working directory");
	if (top)
		closedir(top);
}

void omr_runner_send_results(struct omr_runner *runner)
{
	if (chdir(runner->directory)) {
		tell_of_failure(runner, runner->directory, strerror(errno));
		return;
	}
	omr_array_sort(&runner->files, by_path);
	send_tree(runner, OMR_WORK_DIR, OMR_MESSAGE_FILE);
	send_tree(runner, OMR_REPORT_DIR, OMR_MESSAGE_REPORT);
	tell_of_strays(runner);
}
