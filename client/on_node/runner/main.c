/*
 * omp-remote-runner DIRECTORY SERVERS: the node's end of --on-node. The login agent starts it, with
 * standard input and output leading to the proxy. It receives a program and its files, runs it in
 * DIRECTORY against those servers, and sends back what it has made.
 *
 * If the proxy goes away, the runner kills the program. It then keeps the directory.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "client/cluster/mux.h"
#include "client/on_node/runner/file_store.h"
#include "client/on_node/runner/runner.h"
#include "core/os/file.h"
#include "core/os/path.h"
#include "core/os/stderr.h"

#define NO_ROOM "\nMake room there, or name another directory with --remote-dir."

static bool create(const struct omr_runner *runner, const struct omr_given_file *given, int *file,
		   struct omr_error *err)
{
	unlink(given->path);
	*file = open(given->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, given->mode);
	return *file >= 0 ||
	       omr_fail_errno(err, "cannot create %s/%s", runner->directory, given->path);
}

static bool add_file(struct omr_runner *runner, const struct omr_message *message,
		     struct omr_error *err)
{
	struct omr_given_file given = {strdup(message->text + sizeof(given.hash)),
				       .mode = (mode_t)message->number};
	int file;

	memcpy(&given.hash, message->text, sizeof(given.hash));
	if (!given.path || !omr_array_push(&runner->files, given, err)) {
		free(given.path);
		return omr_fail_memory(err);
	}
	if (!create(runner, &given, &file, err))
		return false;
	runner->files.at[runner->files.count - 1].is_needed = !omr_file_store_get(given.hash, file);
	close(file);
	return true;
}

static bool add_report_variable(struct omr_runner *runner, const struct omr_message *message,
				struct omr_error *err)
{
	struct omr_path setting;

	return omr_path_format(&setting, err, "%s=%s/" OMR_REPORT_DIR "/%u", message->text,
			       runner->directory, (unsigned)message->number) &&
	       omr_argv_add(&runner->variables, err, setting.text);
}

static bool receive_list(struct omr_runner *runner, struct omr_error *err)
{
	struct omr_message message;
	bool ok = true;

	while (ok && (ok = omr_message_receive(&runner->proxy, &message, err)) &&
	       message.kind != OMR_MESSAGE_LISTED)
		if (message.kind == OMR_MESSAGE_DIRECTORY)
			ok = omr_directory_make(message.text, err);
		else if (message.kind == OMR_MESSAGE_FILE)
			ok = add_file(runner, &message, err);
		else if (message.kind == OMR_MESSAGE_REPORT_VARIABLE)
			ok = add_report_variable(runner, &message, err);
		else
			ok = omr_argv_add(message.kind == OMR_MESSAGE_ARGUMENT ? &runner->arguments
									       : &runner->variables,
					  err, message.text);
	return ok;
}

static bool receive_file(struct omr_runner *runner, struct omr_given_file *given,
			 struct omr_error *err)
{
	int file, error = 0;
	bool ok;

	if (!create(runner, given, &file, err))
		return false;
	ok = omr_transfer_receive(&runner->proxy, file, &error, err);
	/* The file may have changed on the laptop since it was listed. */
	if (ok && !error && !omr_transfer_hash(file, &given->hash))
		error = errno;
	if (ok && !error)
		omr_file_store_put(given->hash, file);
	if (close(file) && !error)
		error = errno;
	return ok && (!error || omr_fail(err, OMR_ERR_SYSTEM, "cannot store %s/%s: %s" NO_ROOM,
					 runner->directory, given->path, strerror(error)));
}

static bool receive_files(struct omr_runner *runner, struct omr_error *err)
{
	struct omr_message message;
	struct omr_path place;
	struct utsname node;

	for (size_t i = 0; i < runner->files.count; i++)
		if (runner->files.at[i].is_needed)
			omr_message_queue_text(&runner->proxy, OMR_MESSAGE_NEEDED, i, "");
	uname(&node);
	if (!omr_path_format(&place, err, "%s:%s/" OMR_WORK_DIR, node.nodename, runner->directory))
		return false;
	omr_message_queue_text(&runner->proxy, OMR_MESSAGE_LISTED, 0, place.text);
	for (size_t i = 0; i < runner->files.count; i++)
		if (runner->files.at[i].is_needed &&
		    !receive_file(runner, &runner->files.at[i], err))
			return false;
	if (!omr_message_receive(&runner->proxy, &message, err))
		return false;
	memcpy(&runner->settings, message.text, omr_min(message.size, sizeof(runner->settings)));
	return true;
}

static bool prepare(struct omr_runner *runner, struct omr_error *err)
{
	return (chdir(runner->directory) == 0 ||
		omr_fail_errno(err, "cannot enter %s", runner->directory)) &&
	       omr_directory_make(OMR_PROGRAM_DIR, err) && omr_directory_make(OMR_WORK_DIR, err) &&
	       omr_directory_make(OMR_REPORT_DIR, err) && receive_list(runner, err) &&
	       receive_files(runner, err);
}

/* Sends the results. Returns true if the proxy has stored them all. */
static bool return_results(struct omr_runner *runner)
{
	struct omr_message message;

	omr_runner_send_results(runner);
	omr_message_queue_text(&runner->proxy, OMR_MESSAGE_LISTED, 0, "");
	while (omr_message_receive(&runner->proxy, &message, NULL))
		if (message.kind == OMR_MESSAGE_RECEIVED)
			return message.number;
	return false;
}

int main(int argc, char **argv)
{
	static struct omr_runner runner = {.proxy = {.in = STDIN_FILENO, .out = STDOUT_FILENO}};
	struct omr_error err;
	bool is_done = true;

	if (argc != 3) {
		omr_print_stderr("", "omp-remote-runner is started by omp-remote, not by hand");
		return 2;
	}
	omr_path_name_process();
	runner.directory = argv[1];
	runner.servers = argv[2];
	/* When Slurm ends a job it signals the program too, whose files must still go back. */
	signal(SIGTERM, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	dprintf(STDOUT_FILENO, "\n" OMR_CONNECTED_LINE "\n");
	if (prepare(&runner, &err) && omr_runner_start_program(&runner, &err)) {
		is_done = omr_runner_relay(&runner) && return_results(&runner);
	} else {
		omr_message_queue_text(&runner.proxy, OMR_MESSAGE_FAILURE, 0, err.text);
		omr_message_flush(&runner.proxy);
	}
	if (chdir(argv[1]))
		return 1;
	omr_file_store_trim();
	omr_remove_tree(is_done ? argv[1] : OMR_PROGRAM_DIR);
	return 0;
}
