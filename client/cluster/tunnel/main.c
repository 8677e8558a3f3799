/*
 * omp-remote-tunnel: the client's end of --ssh and --slurm. It has the servers started, gives each
 * a local port, logs in again when ssh drops, and has them stopped when the program ends.
 *
 * It prints "listening on ADDRESS[,...]" when the servers are ready, or else an error. If they fail
 * later, it tells the reason to each link that asks (tunnel_status.h).
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "client/cluster/resumable.h"
#include "client/cluster/tunnel/ssh.h"
#include "client/common/tunnel_status.h"
#include "core/os/file.h"
#include "core/os/stderr.h"
#include "core/util/clock.h"
#include "core/util/text.h"
#include "core/util/units.h"

#define MAX_RETRY_DELAY (30 * OMR_SECOND)
#define STOP_TIMEOUT (30 * OMR_SECOND)

struct tunnel {
	struct omr_cluster_options options;
	struct omr_ssh login;
	omr_argv start, attach; /* the login agent's arguments: first login, and later ones */
	struct pollfd listeners[OMR_MAX_DEVICES];
	size_t listener_count;
	uint32_t connections;
	struct omr_resumable to_runner; /* under --on-node, this takes the listeners' place */
	bool announced, agent_is_alive;
};

static bool open_listener(struct tunnel *tunnel, uint16_t *port, struct omr_error *err)
{
	struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	socklen_t size = sizeof(address);

	if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) ||
	    listen(listener, SOMAXCONN) ||
	    getsockname(listener, (struct sockaddr *)&address, &size))
		return omr_fail_errno(err, "cannot listen on 127.0.0.1");
	tunnel->listeners[tunnel->listener_count++].fd = listener;
	*port = ntohs(address.sin_port);
	return true;
}

/*
 * Opens a local port for KEY@[HOST:PORT]/NODE, and rewrites the address to lead there. On the login
 * host itself, an address with a HOST stays as it is.
 */
static bool forward_address(struct tunnel *tunnel, struct omr_text *address, struct omr_error *err)
{
	char *rest = address->text;
	const char *node = strchr(rest, '/');
	uint16_t port;

	if (!node)
		return omr_fail(err, OMR_ERR_INVALID, "the login agent's report makes no sense");
	if (!tunnel->options.host && !strstr(rest, "@/")) {
		tunnel->listeners[tunnel->listener_count++].fd = -1;
		return true;
	}
	if (!open_listener(tunnel, &port, err))
		return false;
	*address = omr_text_format("%s@127.0.0.1:%u%s", strsep(&rest, "@"), port, node);
	return true;
}

static bool announce(struct tunnel *tunnel, char *addresses, struct omr_error *err)
{
	char list[OMR_MAX_DEVICES * OMR_MAX_SERVER_ADDRESS] = "";
	struct omr_owner *program = &tunnel->login.program;
	uint64_t id;

	if (!omr_tunnel_status_serve(&id, err))
		return false;
	/* A daemon that does not use OpenMP, such as tmux, must not keep a job's GPUs. */
	program->openmp_only = true;
	snprintf(program->address, sizeof(program->address), "%.*s", (int)strcspn(addresses, "@"),
		 addresses);
	while (addresses && !tunnel->options.on_node && tunnel->listener_count < OMR_MAX_DEVICES) {
		struct omr_text address = omr_text_format("%s", strsep(&addresses, ","));
		size_t used = strlen(list);

		if (!forward_address(tunnel, &address, err))
			return false;
		snprintf(list + used, sizeof(list) - used, "%s%s" OMR_TUNNEL_SUFFIX "%" PRIu64,
			 used ? "," : "", address.text, id);
	}
	printf("listening on %s\n", list);
	fflush(stdout);
	tunnel->announced = true;
	return true;
}

static void accept_connections(struct tunnel *tunnel)
{
	for (size_t i = 0; i < tunnel->listener_count; i++) {
		const struct pollfd *listener = &tunnel->listeners[i];
		int socket =
			listener->revents ? accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC) : -1;

		if (socket < 0)
			continue;
		omr_mux_send(&tunnel->login.mux, OMR_MUX_OPEN, ++tunnel->connections,
			     omr_text_format("%zu", i).text);
		omr_mux_add_connection(&tunnel->login.mux, tunnel->connections, socket);
	}
}

static bool handle_message(struct tunnel *tunnel, const struct omr_mux_message *message,
			   struct omr_error *err)
{
	/* A program on the node ends by itself when its server does, and may have files to return.
	 */
	bool outlasts_servers = tunnel->options.on_node && tunnel->announced;

	omr_resumable_receive(&tunnel->to_runner, &tunnel->login.mux, message);
	if (message->kind == OMR_MUX_NOTICE ||
	    (message->kind == OMR_MUX_STOP_REASON && outlasts_servers))
		omr_print_notice("%s", message->text);
	else if (message->kind == OMR_MUX_STOP_REASON)
		return omr_fail(err, OMR_ERR_SYSTEM, "%s", message->text);
	return message->kind != OMR_MUX_READY || tunnel->announced ||
	       announce(tunnel, message->text, err);
}

/* Forwards traffic until ssh drops or the program ends. Fails if the servers stop. */
static bool forward_traffic(struct tunnel *tunnel, struct omr_error *err)
{
	struct omr_ssh *login = &tunnel->login;
	struct omr_mux_message message;

	omr_resumable_restart(&tunnel->to_runner);
	for (;;) {
		while (omr_mux_receive(&login->mux, &message))
			if (!handle_message(tunnel, &message, err))
				return false;
		if (!login->mux.up || login->program_gone)
			return true;
		if (tunnel->options.on_node) {
			struct pollfd polled =
				omr_resumable_service(&tunnel->to_runner, &login->mux);

			omr_ssh_wait(login, &polled, 1);
		} else {
			omr_ssh_wait(login, tunnel->listeners, tunnel->listener_count);
			accept_connections(tunnel);
		}
	}
}

/* Logs in again, while the link's connections wait. Also returns true if the program ends. */
static bool reconnect(struct tunnel *tunnel, struct omr_error *err)
{
	struct omr_ssh *login = &tunnel->login;
	uint64_t deadline = omr_now() + tunnel->options.resume_for;
	enum omr_ssh_result result;

	omr_ssh_close(login, 0);
	if (tunnel->options.host)
		omr_print_notice("ssh to %s has dropped; logging in again", login->host_label);
	for (uint64_t delay = OMR_SECOND;; delay = omr_min(2 * delay, MAX_RETRY_DELAY)) {
		result = omr_ssh_open(login, &tunnel->attach, deadline, err);
		if (result != OMR_SSH_LOST)
			break;
		for (uint64_t end = omr_min(omr_now() + delay, deadline);
		     omr_now() < end && !login->program_gone;)
			omr_ssh_wait(login, NULL, 0);
		if (login->program_gone)
			return true;
		if (omr_now() >= deadline) {
			omr_error_prepend(err, "ssh dropped, and did not come back within "
					       "--resume-for: ");
			break;
		}
	}
	tunnel->agent_is_alive = result == OMR_SSH_LOGGED_IN;
	return tunnel->agent_is_alive;
}

static bool serve(struct tunnel *tunnel, struct omr_error *err)
{
	if (omr_ssh_open(&tunnel->login, &tunnel->start, UINT64_MAX, err) != OMR_SSH_LOGGED_IN)
		return false;
	tunnel->agent_is_alive = true;
	omr_mux_send(&tunnel->login.mux, OMR_MUX_START, 0, "");
	while (forward_traffic(tunnel, err)) {
		if (tunnel->login.program_gone)
			return true;
		if (!reconnect(tunnel, err))
			return false;
		omr_mux_send(&tunnel->login.mux, OMR_MUX_START, 0, "");
	}
	return false;
}

static bool ask_to_stop(struct omr_ssh *login)
{
	uint64_t deadline = omr_now() + STOP_TIMEOUT;
	struct omr_mux_message message;

	omr_mux_send(&login->mux, OMR_MUX_STOP, 0, "");
	while (login->mux.up && omr_now() < deadline) {
		omr_ssh_wait(login, NULL, 0);
		while (omr_mux_receive(&login->mux, &message))
			if (message.kind == OMR_MUX_STOPPED)
				return true;
	}
	return false;
}

static void stop_servers(struct tunnel *tunnel)
{
	struct omr_ssh *login = &tunnel->login;
	enum omr_ssh_result result = OMR_SSH_LOGGED_IN;

	if (!ask_to_stop(login)) {
		omr_ssh_close(login, 0);
		result = omr_ssh_open(login, &tunnel->attach, omr_now() + STOP_TIMEOUT, NULL);
		if (result == OMR_SSH_LOST || (result == OMR_SSH_LOGGED_IN && !ask_to_stop(login)))
			omr_print_notice(
				"cannot reach %s to stop the server, which will stop by itself after --resume-for",
				login->host_label);
	}
	omr_ssh_close(login, STOP_TIMEOUT);
}

static bool prepare(struct tunnel *tunnel, const struct omr_arguments *arguments,
		    struct omr_error *err)
{
	uint64_t program, random;
	char name[32];

	if (!omr_parse_number(arguments->operands[0], INT32_MAX, &program))
		return omr_fail(err, OMR_ERR_INVALID, "'%s' is no process id",
				arguments->operands[0]);
	if (getentropy(&random, sizeof(random)))
		return omr_fail_errno(err, "cannot name the run");
	snprintf(name, sizeof(name), "omp-remote-%016" PRIx64, random);
	return omr_cluster_options_check(arguments, err) &&
	       omr_argv_add(&tunnel->attach, err, "attach", name) &&
	       omr_argv_add(&tunnel->start, err, "start", name, arguments->operands[1]) &&
	       omr_cluster_options_pass(arguments, &tunnel->start, err) &&
	       omr_ssh_init(&tunnel->login, &tunnel->options, (pid_t)program, err);
}

static bool run(struct omr_arguments *arguments, struct omr_error *err)
{
	struct tunnel *tunnel = OMR_CONTAINER(arguments->options, struct tunnel, options);
	bool ok;

	tunnel->to_runner = OMR_RESUMABLE_CLOSED;
	if (tunnel->options.on_node && fcntl(OMR_ON_NODE_SOCKET, F_SETFD, FD_CLOEXEC) == 0)
		tunnel->to_runner.socket = OMR_ON_NODE_SOCKET;
	omr_close_from(tunnel->options.on_node ? OMR_ON_NODE_SOCKET + 1 : STDERR_FILENO + 1);
	ok = prepare(tunnel, arguments, err) && serve(tunnel, err);
	if (!ok && tunnel->announced && tunnel->options.on_node)
		omr_print_notice("%s", err->text);
	else if (!ok && tunnel->announced)
		omr_tunnel_status_set(err->text);
	else if (!ok)
		omr_write_all(STDOUT_FILENO, err->text, strlen(err->text));
	omr_close(&tunnel->to_runner.socket);
	while (tunnel->listener_count)
		omr_close(&tunnel->listeners[--tunnel->listener_count].fd);
	if (tunnel->agent_is_alive)
		stop_servers(tunnel);
	/* Outlive the program, whose links may yet ask why the servers stopped. */
	while (tunnel->announced && !tunnel->login.program_gone)
		omr_ssh_wait(&tunnel->login, NULL, 0);
	return true;
}

int main(int argc, char **argv)
{
	static struct tunnel tunnel;
	const struct omr_command command = {
		.name = "open",
		.operands = "PID KEY",
		.operand_count = 2,
		.summary = "Keep servers for this client key until that process ends.",
		.options =
			(const struct omr_option[]){OMR_CLUSTER_OPTIONS, OMR_ON_NODE_OPTION, {0}},
		.run = run,
	};
	const struct omr_program program = {"omp-remote-tunnel", "Only omp-remote runs this.",
					    (const struct omr_command *const[]){&command, NULL},
					    .options = &tunnel.options};

	(void)argc;
	return omr_program_run(&program, argv);
}
