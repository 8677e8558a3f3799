#include "client/cluster/agent/srun_forward.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/cluster/mux.h"
#include "core/os/argv.h"
#include "core/os/file.h"
#include "core/os/path.h"
#include "core/os/socket.h"
#include "core/os/subprocess.h"

/* Runs "$@", and drops its output up to the marked line, since a site's prolog may print too. */
static const char skip_to_marker[] =
	"\"$@\" | { while read -r line; do "
	"[ \"$line\" = '" OMR_CONNECTED_LINE "' ] && exec cat; done; exit 1; }";

static bool make_command(const struct omr_forward_target *target, const char *const *program,
			 omr_argv *command, struct omr_error *err)
{
	return omr_argv_add(command, err, "/bin/sh", "-c", skip_to_marker, "sh") &&
	       (!target->job ||
		omr_argv_add(command, err, "srun", "--jobid", target->job, "--nodelist",
			     target->node, "--nodes=1", "--ntasks=1", "--overlap", "--immediate=5",
			     "--mpi=none", "--unbuffered", "--input=all", "--output=all",
			     "--error=all")) &&
	       omr_argv_add_list(command, program, err);
}

bool omr_srun_forward_try(const struct omr_forward_target *target, struct omr_error *err)
{
	struct omr_endpoint_text server = omr_endpoint_text(target->server);
	struct omr_path agent;
	omr_argv command = {0};
	bool ok = omr_path_beside_executable("omp-remote-login-agent", &agent, err) &&
		  make_command(target, (const char *[]){agent.text, "forward", server.text, NULL},
			       &command, err) &&
		  omr_subprocess_run((const char *const *)command.at, NULL, NULL, NULL, err);

	omr_argv_free(&command);
	return ok;
}

int omr_srun_forward_open(const struct omr_forward_target *target, const char *const *program)
{
	omr_argv command = {0};
	int ends[] = {-1, -1};

	if (!make_command(target, program, &command, NULL) ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ||
	    !omr_subprocess_detach(&(struct omr_subprocess){.argv = (const char *const *)command.at,
							    .descriptors = {ends[1], ends[1]},
							    .descriptor_count = 2},
				   NULL))
		omr_close(&ends[0]);
	omr_close(&ends[1]);
	omr_argv_free(&command);
	return ends[0];
}

int omr_srun_forward_connect(const struct omr_forward_target *target)
{
	struct omr_endpoint_text server = omr_endpoint_text(target->server);
	struct omr_path agent;

	if (!omr_path_beside_executable("omp-remote-login-agent", &agent, NULL))
		return -1;
	return omr_srun_forward_open(target,
				     (const char *[]){agent.text, "forward", server.text, NULL});
}

static int connect_to(const char *host, uint16_t port)
{
	struct omr_host_addresses found = {0};
	int connection = -1;

	omr_socket_resolve(host, port, &found, NULL);
	for (size_t i = 0; connection < 0 && i < found.count; i++)
		connection = omr_socket_connect(&found.at[i], 0, 0);
	return connection;
}

static void copy_until_end(int from, int to)
{
	char bytes[64 << 10];
	ssize_t got;

	while ((got = read(from, bytes, sizeof(bytes))) > 0 &&
	       omr_write_all(to, bytes, (size_t)got))
		continue;
}

bool omr_srun_forward_run(const char *server, struct omr_error *err)
{
	struct omr_endpoint endpoint;
	int connection;
	pid_t uploader;

	if (!omr_endpoint_parse(server, &endpoint, err))
		return false;
	if ((connection = connect_to("127.0.0.1", endpoint.port)) < 0 &&
	    (connection = connect_to(endpoint.host, endpoint.port)) < 0)
		return omr_fail_errno(err, "the node itself cannot connect to %s", server);
	setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	dprintf(STDOUT_FILENO, "\n" OMR_CONNECTED_LINE "\n");
	if ((uploader = fork()) < 0)
		return omr_fail_errno(err, "cannot forward to %s", server);
	if (uploader == 0) {
		copy_until_end(STDIN_FILENO, connection);
		shutdown(connection, SHUT_WR);
		_exit(0);
	}
	copy_until_end(connection, STDOUT_FILENO);
	kill(uploader, SIGKILL);
	waitpid(uploader, NULL, 0);
	return true;
}
