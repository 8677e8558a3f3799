/*
 * Stores the files that come back. The node is not trusted: nothing is written outside the working
 * directory but the reports that the user has named, and no file's contents are lost.
 */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "client/on_node/file_transfer.h"
#include "client/on_node/proxy/proxy.h"
#include "core/config/env.h"
#include "core/os/file.h"
#include "core/os/stderr.h"
#include "core/util/clock.h"
#include "core/util/text.h"

/* A file that is coming back. */
struct result_file {
	struct omr_path path;
	const char *name; /* its last part */
	int directory, descriptor;
	struct omr_text temporary;
};

/* What a signal that ends the proxy must clear up, and say. */
static const struct result_file *_Atomic unfinished;
static const char *_Atomic kept_in;

static void handle_interruption(int number)
{
	const struct result_file *file = unfinished;

	if (file)
		unlinkat(file->directory, file->temporary.text, 0);
	omr_print_notice("the program's files are kept in %s", kept_in);
	raise(number);
}

static void watch_for_interruption(const struct omr_proxy *proxy)
{
	static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
	struct sigaction old,
		action = {.sa_handler = handle_interruption, .sa_flags = (int)SA_RESETHAND};

	kept_in = proxy->place.text;
	for (size_t i = 0; i < OMR_LENGTH(numbers); i++)
		if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(numbers[i], &action, NULL);
}

static bool is_plain_name(const char *name)
{
	return *name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

/* Opens the directory of a relative path, making it if need be, and never through a symbolic link.
 */
static int open_parent(const struct omr_path *path, const char **name)
{
	struct omr_path parts = *path;
	char *rest = parts.text, *part = strsep(&rest, "/");
	int directory = open(".", O_PATH | O_CLOEXEC);

	for (; directory >= 0 && rest && is_plain_name(part); part = strsep(&rest, "/")) {
		int parent = directory;

		mkdirat(parent, part, ACCESSPERMS);
		directory = openat(parent, part, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		close(parent);
	}
	*name = path->text + (part - parts.text);
	if (directory >= 0 && !is_plain_name(part)) {
		omr_close(&directory);
		errno = EINVAL;
	}
	return directory;
}

static bool has_changed_here(const struct omr_proxy *proxy, const struct omr_manifest_entry *sent,
			     const struct stat *now)
{
	uint64_t changed = omr_nanoseconds(now->st_ctim);

	if (!S_ISREG(now->st_mode))
		return true;
	if (sent && sent->status.st_ino == now->st_ino)
		return changed != omr_nanoseconds(sent->status.st_ctim) ||
		       now->st_size != sent->status.st_size;
	return changed > omr_nanoseconds(proxy->began);
}

static bool has_same_contents(const struct result_file *file)
{
	int old =
		openat(file->directory, file->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct omr_hash ours, theirs;
	bool same = old >= 0 && omr_transfer_hash(old, &ours) &&
		    omr_transfer_hash(file->descriptor, &theirs) && omr_hash_equal(ours, theirs);

	omr_close(&old);
	return same;
}

/* Returns the first suffix that gives the file an unused name: "plain", then "plain.2" and so on.
 */
static struct omr_text free_suffix(const struct result_file *file, const char *plain)
{
	struct omr_text suffix = omr_text_format("%s", plain);

	for (unsigned i = 2;
	     faccessat(file->directory, omr_text_format("%s%s", file->name, suffix.text).text, F_OK,
		       AT_SYMLINK_NOFOLLOW) == 0;
	     i++)
		suffix = omr_text_format("%s.%u", plain, i);
	return suffix;
}

static bool add_suffix(const struct result_file *file, const char *from, const char *suffix)
{
	return renameat(file->directory, from, file->directory,
			omr_text_format("%s%s", file->name, suffix).text) == 0;
}

static bool store_beside(const struct result_file *file)
{
	struct omr_text suffix = free_suffix(file, ".on-node");

	if (!add_suffix(file, file->temporary.text, suffix.text))
		return false;
	omr_print_notice("%s has changed here meanwhile, or is a link, so the node's is in %s%s",
			 file->path.text, file->path.text, suffix.text);
	return true;
}

/* Keeps a file that the program never saw, since it may have meant to add to it. */
static bool back_up(const struct result_file *file)
{
	struct omr_text suffix = free_suffix(file, "~");

	if (!add_suffix(file, file->name, suffix.text))
		return false;
	omr_print_notice("%s was not sent, so the program made it anew; the old one is now %s%s. "
			 "With --send, it would have been changed in place.",
			 file->path.text, file->path.text, suffix.text);
	return true;
}

/* Gives a received file its name. On failure, errno says why. */
static bool put_in_place(const struct omr_proxy *proxy, const struct result_file *file)
{
	const struct omr_manifest_entry *sent =
		omr_manifest_find(&proxy->manifest, file->path.text);
	struct stat old;

	if (fstatat(file->directory, file->name, &old, AT_SYMLINK_NOFOLLOW) == 0) {
		if (has_changed_here(proxy, sent, &old))
			return store_beside(file);
		fchmod(file->descriptor, old.st_mode & ACCESSPERMS);
		if ((!sent || sent->status.st_ino != old.st_ino) && !has_same_contents(file) &&
		    !back_up(file))
			return false;
	}
	return renameat(file->directory, file->temporary.text, file->directory, file->name) == 0;
}

static void report_loss(struct omr_proxy *proxy, const char *path, int error)
{
	omr_print_notice("%s cannot be stored here: %s", path,
			 error == ENOTDIR ? "a link or a file is in the way" : strerror(error));
	proxy->is_incomplete = true;
}

static bool receive_file(struct omr_proxy *proxy, const struct omr_message *message,
			 struct omr_error *err)
{
	struct result_file file = {.descriptor = -1,
				   .temporary = omr_text_format(".omp-remote-%d", getpid())};
	int error = 0;
	bool ok;

	if (!omr_path_format(&file.path, err, "%s", message->text))
		return false;
	file.directory = open_parent(&file.path, &file.name);
	if (file.directory < 0 || (file.descriptor = openat(file.directory, file.temporary.text,
							    O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
							    message->number & ACCESSPERMS)) < 0)
		error = errno;
	unfinished = file.descriptor >= 0 ? &file : NULL;
	ok = omr_transfer_receive(&proxy->runner, file.descriptor, &error, err);
	/* A network file system may report a full disk only when the file is closed. */
	if (ok && !error && file.descriptor >= 0 &&
	    (close(dup(file.descriptor)) || !put_in_place(proxy, &file)))
		error = errno;
	if (file.descriptor >= 0 && (!ok || error))
		unlinkat(file.directory, file.temporary.text, 0);
	unfinished = NULL;
	if (ok && error)
		report_loss(proxy, file.path.text, error);
	omr_close_all((int[]){file.descriptor, file.directory}, 2);
	return ok;
}

/* Makes a directory. If that fails, so will any file in it. */
static void make_directory(const char *name)
{
	struct omr_path inside;
	int directory =
		omr_path_format(&inside, NULL, "%s/any", name) ? open_parent(&inside, &name) : -1;

	omr_close(&directory);
}

static bool receive_report(struct omr_proxy *proxy, const struct omr_message *message,
			   struct omr_error *err)
{
	const char *named = fnmatch("[01]?(.+([0-9]))", message->text, FNM_EXTMATCH) == 0
				    ? omr_env_get(omr_report_variables[message->text[0] - '0'])
				    : NULL;
	struct omr_path path;
	int file, error;
	bool ok;

	if (!named || !omr_path_format(&path, err, "%s%s", named, message->text + 1))
		return omr_fail(err, OMR_ERR_INVALID,
				"the node has sent a report that was not asked for");
	file = open(path.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, DEFFILEMODE);
	error = file < 0 ? errno : 0;
	ok = omr_transfer_receive(&proxy->runner, file, &error, err);
	if (ok && error)
		report_loss(proxy, path.text, error);
	omr_close(&file);
	return ok;
}

bool omr_proxy_receive_results(struct omr_proxy *proxy, struct omr_error *err)
{
	struct omr_message message;
	bool ok = true;

	watch_for_interruption(proxy);
	while (ok && (ok = omr_message_receive(&proxy->runner, &message, err)) &&
	       message.kind != OMR_MESSAGE_LISTED)
		if (message.kind == OMR_MESSAGE_FILE) {
			ok = receive_file(proxy, &message, err);
		} else if (message.kind == OMR_MESSAGE_REPORT) {
			ok = receive_report(proxy, &message, err);
		} else if (message.kind == OMR_MESSAGE_DIRECTORY) {
			make_directory(message.text);
		} else if (message.kind == OMR_MESSAGE_NOTICE) {
			omr_print_notice("%s", message.text);
			proxy->is_incomplete |= message.number != 0;
		}
	return ok;
}
