#include "client/cli/private.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/common/launcher.h"
#include "client/common/servers.h"
#include "core/files.h"

#define READY "listening on "

/* Runs in a child with no exit signal, which the program's wait() will overlook. */
static _Noreturn void go_between(const char *path, const char *key, pid_t owner, int output,
				 bool stay)
{
	int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	char pid[16];
	pid_t server;

	snprintf(pid, sizeof(pid), "%d", owner);
	/* A session of its own, so that Ctrl-C reaches only the program. */
	setsid();
	server = fork();
	if (server == 0 && null >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
	    dup2(output, STDERR_FILENO) >= 0 && dup2(null, STDIN_FILENO) >= 0)
		execl(path, "omp-remoted", "serve", "--private", key, "--owner", pid, "--listen",
		      "127.0.0.1:0", "--backend", "gpus,host", (char *)NULL);
	if (server > 0 && stay) {
		omr_close_from(0);
		waitpid(server, NULL, 0);
	}
	_exit(0);
}

/* Whatever else the server says matters only if it fails. */
static bool await_address(FILE *output, struct omr_address_text *address, struct omr_error *err)
{
	char line[sizeof(address->text)];

	omr_error_set(err, OMR_SYSTEM, "the private server did not start:");
	while (fgets(line, sizeof(line), output)) {
		line[strcspn(line, "\n")] = '\0';
		if (strncmp(line, READY, strlen(READY)) == 0) {
			snprintf(address->text, sizeof(address->text), "%s", line + strlen(READY));
			return true;
		}
		omr_error_append(err, "\n%s", line);
	}
	return false;
}

bool omr_private_server_start(struct omr_address_text *address, struct omr_error *err)
{
	pid_t self = getpid(), child;
	struct omr_key_pair keys;
	struct omr_key_text key;
	struct omr_path path;
	int ends[2];
	FILE *output;
	bool stay = omr_adopts_orphans(), ok;

	if (!omr_path_beside_executable("omp-remoted", &path, err) || !omr_user_keys(&keys, err))
		return false;
	key = omr_key_text(&keys.public_key);
	omr_key_pair_wipe(&keys);
	if (pipe2(ends, O_CLOEXEC))
		return omr_fail_errno(err, "cannot start a private server");
	child = (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, 0);
	if (child == 0)
		go_between(path.text, key.text, self, ends[1], stay);
	close(ends[1]);
	if (child < 0 || !(output = fdopen(ends[0], "r"))) {
		omr_error_set_errno(err, "cannot start a private server");
		close(ends[0]);
		return false;
	}
	if (!stay)
		waitpid(child, NULL, (int)__WCLONE);
	ok = await_address(output, address, err);
	fclose(output);
	return ok;
}
