#include "client/cluster/tunnel/ssh.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/config/env.h"
#include "core/os/file.h"
#include "core/os/path.h"
#include "core/os/stderr.h"
#include "core/util/clock.h"
#include "core/util/units.h"

/* A repeated login fails after this long without progress. A silent second factor needs time. */
#define STALL_TIMEOUT (60 * OMR_SECOND)

enum {
	MAX_SCRIPT = 64 << 10
};

/* Indexes of the descriptors that omr_ssh_wait() polls. The caller's listeners follow. */
enum {
	SIGNALS,
	PROGRAM,
	SSH_STDERR,
	FIXED
};

struct attempt {
	struct omr_ssh *login;
	uint64_t deadline, progress_at;
	bool after_program, lost;
};

/* Runs pack.sh, which prints the bundle's "name", or its "archive": a compressed tar file. */
static bool pack(const struct omr_ssh *login, const char *what, struct omr_buffer *output,
		 struct omr_error *err)
{
	struct omr_path script;
	const char *argv[] = {"/bin/sh", script.text, what,
			      login->options->on_node ? "with-client" : NULL, NULL};

	if (omr_path_beside_executable("pack.sh", &script, err) &&
	    omr_subprocess_run(argv, NULL, output, NULL, err))
		return true;
	omr_error_prepend(err, "cannot pack the server: ");
	return false;
}

bool omr_ssh_init(struct omr_ssh *login, const struct omr_cluster_options *options, pid_t program,
		  struct omr_error *err)
{
	struct omr_buffer name = {0};
	bool ok;

	*login = (struct omr_ssh){
		.options = options,
		.host_label = options->host ? options->host : "this machine",
		.mux = OMR_MUX_CLOSED,
		.ssh.errors = -1,
		.terminal = {open("/dev/tty", O_RDWR | O_NONBLOCK | O_CLOEXEC), .program = program},
		.signals = omr_signals_watch(err),
	};
	omr_owner_watch(&login->program, program);
	ok = login->signals >= 0 && pack(login, "name", &name, err);
	if (ok)
		snprintf(login->bundle, sizeof(login->bundle), "%.*s", (int)omr_buffer_size(&name),
			 omr_buffer_front(&name));
	omr_buffer_free(&name);
	return ok;
}

/* Prints ssh's standard error at once, since it has banners and second-factor instructions. */
static void forward_stderr(struct omr_ssh *login)
{
	if (!omr_buffer_read(&login->stderr_buffer, login->ssh.errors)) {
		close(login->ssh.errors);
		login->ssh.errors = -1;
		if (omr_buffer_size(&login->stderr_buffer))
			omr_buffer_append(&login->stderr_buffer, "\n", 1);
	}
	for (const char *line; (line = omr_buffer_take_line(&login->stderr_buffer));) {
		if (strcmp(line, login->last_stderr_line) != 0)
			omr_print_stderr("", line);
		snprintf(login->last_stderr_line, sizeof(login->last_stderr_line), "%s", line);
	}
}

void omr_ssh_wait(struct omr_ssh *login, struct pollfd *listeners, size_t count)
{
	struct pollfd polled[FIXED + OMR_MAX_DEVICES] = {
		[SIGNALS].fd = login->signals,
		[PROGRAM].fd = login->program.descriptor,
		[SSH_STDERR].fd = login->ssh.errors,
	};

	for (size_t i = 0; i < count; i++)
		polled[FIXED + i] = listeners[i];
	omr_mux_wait(&login->mux, polled, FIXED + count);
	for (size_t i = 0; i < count; i++)
		listeners[i] = polled[FIXED + i];

	if (polled[SSH_STDERR].revents)
		forward_stderr(login);
	if (polled[SIGNALS].revents) {
		/* Ignore SIGTERM: the program may get it too, and its handler needs data. */
		omr_signals_take(login->signals);
		omr_child_is_alive(&login->ssh);
	}
	if (polled[PROGRAM].revents || login->program.descriptor < 0)
		login->program_gone = !omr_owner_remains(&login->program);
	if (!login->program_gone)
		login->terminal.program = login->program.pid;
}

void omr_ssh_close(struct omr_ssh *login, uint64_t timeout)
{
	omr_mux_close(&login->mux);
	if (!omr_child_wait(&login->ssh, timeout))
		omr_child_terminate(&login->ssh);
	omr_terminal_service(&login->terminal, &login->ssh);
	omr_terminal_take_back(&login->terminal);
	/* A master connection that ssh left behind may keep the pipe open. */
	if (login->ssh.errors >= 0)
		forward_stderr(login);
	omr_close(&login->ssh.errors);
	omr_buffer_free(&login->stderr_buffer);
	login->ssh = (struct omr_child){.errors = -1};
}

/*
 * These options undo a host entry that was made for tunnels. OpenSSH before 8.7 lacks the last
 * three. IgnoreUnknown names everything, since it replaces the user's own list.
 */
static const char *const for_a_shell[] = {
	"-T",
	"-oRemoteCommand=none",
	"-oClearAllForwardings=yes",
	"-oIgnoreUnknown=*",
	"-oStdinNull=no",
	"-oSessionType=default",
	"-oForkAfterAuthentication=no",
	NULL,
};

/* The remote command is one plain word, which means the same to every login shell. */
static bool start_shell(struct omr_ssh *login, struct omr_error *err)
{
	const char *ssh = omr_env_get("LIBOMPTARGET_REMOTE_SSH"), *host = login->options->host;
	omr_argv command = {0};
	bool ok = !host || (omr_argv_split(&command, ssh ? ssh : "ssh", err) &&
			    omr_argv_add_list(&command, for_a_shell, err) &&
			    omr_argv_add(&command, err, host));

	ok = ok && omr_argv_add(&command, err, "/bin/sh") &&
	     omr_child_start(&login->ssh, command.at, false, err);
	omr_argv_free(&command);
	if (!ok)
		return false;
	fcntl(login->ssh.errors, F_SETFL, O_NONBLOCK);
	omr_mux_open(&login->mux, login->ssh.output, login->ssh.input, login->options->resume_for);
	return true;
}

static bool send_bytes(struct omr_ssh *login, const char *bytes, size_t size, struct omr_error *err)
{
	return omr_buffer_append(&login->mux.outbox, bytes, size) || omr_fail_memory(err);
}

static bool send_script(struct omr_ssh *login, const char *name, struct omr_error *err)
{
	struct omr_path path;
	char *text = NULL;
	size_t size;
	bool ok = omr_path_beside_executable(name, &path, err) &&
		  omr_file_read(path.text, MAX_SCRIPT, &text, &size, err) &&
		  send_bytes(login, text, size, err);

	free(text);
	return ok;
}

/* Calls a function of login.sh, with `words` and then `more` (may be NULL) as its command line. */
static bool call_script(struct omr_ssh *login, const char *const *words, const omr_argv *more,
			struct omr_error *err)
{
	omr_argv command = {0};
	char *line = NULL;
	bool ok = omr_argv_add_list(&command, words, err) &&
		  (!more || omr_argv_add_list(&command, (const char *const *)more->at, err)) &&
		  (line = omr_argv_quote(&command, err)) &&
		  send_bytes(login, line, strlen(line), err);

	free(line);
	omr_argv_free(&command);
	return ok;
}

static bool wait_for_progress(struct attempt *attempt)
{
	struct omr_ssh *login = attempt->login;
	size_t unsent = omr_buffer_size(&login->mux.outbox);
	bool asking;

	omr_ssh_wait(login, NULL, 0);
	asking = omr_terminal_is_needed(&login->terminal, &login->ssh);
	if (login->program_gone && (asking || !attempt->after_program))
		return false;
	omr_terminal_service(&login->terminal, &login->ssh);
	if (asking || !login->machine[0] || unsent != omr_buffer_size(&login->mux.outbox))
		attempt->progress_at = omr_now();
	return omr_now() < omr_min(attempt->deadline, attempt->progress_at + STALL_TIMEOUT);
}

/* Returns the next marked line, or NULL on failure: lines of "error TEXT", then "failed". */
static const char *read_reply(struct attempt *attempt, struct omr_error *err)
{
	struct omr_ssh *login = attempt->login;

	omr_error_set(err, OMR_ERR_SYSTEM, "cannot use %s:", login->host_label);
	do {
		for (char *line; (line = omr_buffer_take_line(&login->mux.inbox));) {
			if (!(line = strstr(line, OMR_LINE_MARKER)))
				continue;
			line += strlen(OMR_LINE_MARKER);
			omr_terminal_take_back(&login->terminal);
			if (strncmp(line, "error ", strlen("error ")) != 0)
				return strcmp(line, "failed") == 0 ? NULL : line;
			omr_error_append(err, "\n%s", line + strlen("error "));
		}
	} while (login->mux.up && wait_for_progress(attempt));
	attempt->lost = true;
	omr_error_set(err, OMR_ERR_SYSTEM, "cannot get a shell on %s", login->host_label);
	if (login->options->host)
		omr_error_append(err, "; check that `ssh %s /bin/sh` gives one", login->host_label);
	return NULL;
}

static bool upload(struct attempt *attempt, struct omr_error *err)
{
	struct omr_ssh *login = attempt->login;
	struct omr_buffer archive = {0};
	char size[24];
	bool ok = pack(login, "archive", &archive, err);

	snprintf(size, sizeof(size), "%zu", omr_buffer_size(&archive));
	if (ok && login->options->host)
		omr_print_notice("uploading the server (%s) to %s",
				 omr_size_text(omr_buffer_size(&archive)).text, login->host_label);
	/* A shell reads ahead, so the bytes must not follow their command until it has begun. */
	ok = ok && call_script(login, (const char *[]){"receive", size, NULL}, NULL, err) &&
	     read_reply(attempt, err) &&
	     send_bytes(login, omr_buffer_front(&archive), omr_buffer_size(&archive), err) &&
	     read_reply(attempt, err);
	omr_buffer_free(&archive);
	return ok;
}

static bool start_agent(struct attempt *attempt, const omr_argv *arguments, struct omr_error *err)
{
	struct omr_ssh *login = attempt->login;
	const char *directory = login->options->directory ? login->options->directory : "", *answer;
	const char *find_tree[] = {"find_tree", login->bundle, directory, login->machine, NULL};
	const char *run_agent[] = {login->options->slurm ? "run_agent_with_srun" : "run_agent",
				   NULL};

	if (!send_script(login, "common.sh", err) || !send_script(login, "login.sh", err) ||
	    !call_script(login, find_tree, NULL, err) || !(answer = read_reply(attempt, err)))
		return false;
	if (strcmp(answer, "elsewhere") == 0) {
		attempt->lost = true;
		return omr_fail(
			err, OMR_ERR_SYSTEM,
			"%s no longer leads to %s, where the run began; give --ssh the name of "
			"one login node",
			login->host_label, login->machine);
	}
	if ((strcmp(answer, "missing") == 0 && !upload(attempt, err)) ||
	    !call_script(login, run_agent, arguments, err) || !(answer = read_reply(attempt, err)))
		return false;
	snprintf(login->machine, sizeof(login->machine), "%s", answer);
	return true;
}

enum omr_ssh_result omr_ssh_open(struct omr_ssh *login, const omr_argv *arguments,
				 uint64_t deadline, struct omr_error *err)
{
	struct attempt attempt = {login, deadline, omr_now(), .after_program = login->program_gone};

	if (start_shell(login, err) && start_agent(&attempt, arguments, err)) {
		login->last_stderr_line[0] = '\0';
		return OMR_SSH_LOGGED_IN;
	}
	omr_ssh_close(login, login->mux.up && attempt.lost ? 0 : OMR_SECOND);
	return attempt.lost ? OMR_SSH_LOST : OMR_SSH_FAILED;
}
