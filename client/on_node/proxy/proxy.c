#include "client/on_node/proxy/proxy.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/on_node/file_transfer.h"
#include "core/config/env.h"
#include "core/os/file.h"
#include "core/os/stderr.h"
#include "core/util/text.h"
#include "core/util/units.h"

enum {
	NOTEWORTHY_UPLOAD = 1 << 20
};

const char *const omr_report_variables[2] = {"LIBOMPTARGET_REMOTE_REPORT_JSON",
					     "LIBOMPTARGET_PROFILE"};

static void list_files(struct omr_proxy *proxy)
{
	for (size_t i = 0; i < proxy->manifest.entries.count; i++) {
		const struct omr_manifest_entry *entry = &proxy->manifest.entries.at[i];
		char text[sizeof(entry->hash) + 2 * (size_t)PATH_MAX];
		char *end = stpcpy(mempcpy(text, &entry->hash, sizeof(entry->hash)), entry->there);
		bool is_directory = S_ISDIR(entry->status.st_mode);

		omr_message_queue_text(&proxy->runner, OMR_MESSAGE_DIRECTORY, 0,
				       is_directory ? entry->there
						    : omr_path_directory(entry->there).text);
		if (!is_directory)
			omr_message_queue(&proxy->runner, OMR_MESSAGE_FILE,
					  entry->status.st_mode & ACCESSPERMS, text,
					  (size_t)(end - text));
	}
}

static void list_command(struct omr_proxy *proxy)
{
	struct omr_messenger *runner = &proxy->runner;

	omr_message_queue_text(runner, OMR_MESSAGE_ARGUMENT, 0, proxy->manifest.program);
	for (char *const *word = proxy->arguments; *word; word++)
		omr_message_queue_text(runner, OMR_MESSAGE_ARGUMENT, 0, *word);
	for (char **setting = environ; *setting; setting++)
		if (fnmatch("@(OMP_*|LIBOMPTARGET_*)=*", *setting, FNM_EXTMATCH) == 0 &&
		    fnmatch("LIBOMPTARGET_REMOTE_@(SSH|SERVERS)=*", *setting, FNM_EXTMATCH) != 0)
			omr_message_queue_text(runner, OMR_MESSAGE_VARIABLE, 0, *setting);
	for (size_t i = 0; i < proxy->variables.count; i++)
		omr_message_queue_text(runner, OMR_MESSAGE_VARIABLE, 0, proxy->variables.at[i]);
	for (size_t i = 0; i < OMR_LENGTH(omr_report_variables); i++) {
		const char *file = omr_env_get(omr_report_variables[i]);

		if (file && fnmatch("/dev/@(stdout|stderr|null)", file, FNM_EXTMATCH) != 0)
			omr_message_queue_text(runner, OMR_MESSAGE_REPORT_VARIABLE, i,
					       omr_report_variables[i]);
	}
}

/* Returns the manifest's file, not counting directories, that has this position; or NULL. */
static const struct omr_manifest_entry *file_at(const struct omr_manifest *manifest,
						uint64_t position, size_t *index, uint64_t *files)
{
	for (; *index < manifest->entries.count; ++*index)
		if (!S_ISDIR(manifest->entries.at[*index].status.st_mode) && (*files)++ == position)
			return &manifest->entries.at[(*index)++];
	return NULL;
}

typedef OMR_ARRAY(const struct omr_manifest_entry *) needed_list;

static bool receive_needs(struct omr_proxy *proxy, needed_list *needed, struct omr_error *err)
{
	struct omr_message message;
	uint64_t files = 0, bytes = 0;
	size_t index = 0;

	while (omr_message_receive(&proxy->runner, &message, err)) {
		const struct omr_manifest_entry *entry;

		if (message.kind == OMR_MESSAGE_LISTED) {
			if (bytes >= NOTEWORTHY_UPLOAD)
				omr_print_notice("sending the program's files (%s)",
						 omr_size_text(bytes).text);
			return omr_path_format(&proxy->place, err, "%s", message.text);
		}
		if (!(entry = file_at(&proxy->manifest, message.number, &index, &files)))
			return omr_fail(err, OMR_ERR_INVALID,
					"the node asks for a file that is not listed");
		if (!omr_array_push(needed, entry, err))
			return false;
		bytes += (uint64_t)entry->status.st_size;
	}
	return false;
}

static bool send_program(struct omr_proxy *proxy, struct omr_error *err)
{
	needed_list needed = {0};
	bool ok;

	list_files(proxy);
	list_command(proxy);
	omr_message_queue_text(&proxy->runner, OMR_MESSAGE_LISTED, 0, "");
	ok = receive_needs(proxy, &needed, err);
	for (size_t i = 0; ok && i < needed.count; i++) {
		int file = open(needed.at[i]->here, O_RDONLY | O_CLOEXEC);

		ok = file >= 0 || omr_fail_errno(err, "cannot send %s", needed.at[i]->here);
		/* If the runner has given up, its reason is the next message. */
		if (ok && !omr_transfer_send(&proxy->runner, file))
			needed.count = 0;
		omr_close(&file);
	}
	free(needed.at);
	return ok;
}

/* Reminds the user of --send, with the first argument that names a file which the node lacked. */
static void suggest_sending(const struct omr_proxy *proxy)
{
	const char *missed = "PATH";
	struct omr_path place;

	if (WIFSIGNALED(proxy->status) ? sigismember(&proxy->passed_on, WTERMSIG(proxy->status))
				       : WEXITSTATUS(proxy->status) == 0)
		return;
	for (char *const *word = proxy->arguments + 1; *word; word++)
		if (access(*word, R_OK) == 0 && !omr_manifest_find(&proxy->manifest, *word)) {
			missed = *word;
			break;
		}
	omr_print_notice(
		"the program ran in a fresh directory on the node. If it needs a file from "
		"here, add --send %s%s",
		missed,
		omr_manifest_place(missed, &place, NULL) &&
				(missed[0] == '/' || strstr(missed, "../"))
			? omr_text_format(", and give the program its name there: ./%.500s",
					  place.text)
				  .text
			: "");
}

static _Noreturn void end_as_program(const struct omr_proxy *proxy)
{
	sigset_t fatal;

	if (WIFSIGNALED(proxy->status)) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){0});
		signal(WTERMSIG(proxy->status), SIG_DFL);
		sigemptyset(&fatal);
		sigaddset(&fatal, WTERMSIG(proxy->status));
		sigprocmask(SIG_UNBLOCK, &fatal, NULL);
		raise(WTERMSIG(proxy->status));
	}
	exit(WEXITSTATUS(proxy->status) ? WEXITSTATUS(proxy->status)
					: proxy->is_incomplete || proxy->has_lost_output);
}

bool omr_proxy_run(struct omr_proxy *proxy, int socket, struct omr_error *err)
{
	proxy->runner = (struct omr_messenger){.in = socket, .out = socket};
	fcntl(socket, F_SETFL, O_NONBLOCK);
	signal(SIGPIPE, SIG_IGN);
	if (!send_program(proxy, err)) {
		omr_error_prepend(err, "the program did not start: ");
		return false;
	}
	if (!omr_proxy_relay(proxy, err) || !omr_proxy_receive_results(proxy, err)) {
		omr_error_append(err, "\nAny files that the program has made are kept in %s",
				 proxy->place.text);
		return false;
	}
	if (proxy->is_incomplete)
		omr_print_notice("the program's files are kept in %s", proxy->place.text);
	omr_message_queue_text(&proxy->runner, OMR_MESSAGE_RECEIVED, !proxy->is_incomplete, "");
	/* The runner's end shows that it has heard, and has cleared up. */
	while (omr_message_receive(&proxy->runner, &(struct omr_message){0}, NULL))
		continue;
	suggest_sending(proxy);
	end_as_program(proxy);
}
