#include "server/supervisor/device_probe.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/util/array.h"
#include "core/util/units.h"
#include "plugins/backend.h"
#include "server/common/log.h"

static const struct {
	const char *name;
	uint32_t asked;
} gpu_backends[] = {{"cuda", 0}, {"hsa", 0}, {"spirv", OMR_ONLY_GPUS}};

bool omr_device_probe_start(const struct omr_device_inventory *inventory,
			    struct omr_probed_backend *backend, struct omr_error *err)
{
	struct omr_spawn_params spawn = {backend->name, backend->asked, inventory->policy,
					 .logs_sandbox = !backend->reply};

	return omr_spawn_worker(&spawn, &backend->probe, err);
}

bool omr_device_probe_finish(struct omr_spawned_worker *probe, struct omr_arena *arena,
			     Omr__StartupReply **reply, struct omr_error *err)
{
	struct omr_exit_info exit_info;
	bool ok;

	omr_spawn_reap(probe, &exit_info);
	/* The whole list fits in the socket's buffer, so a read must not wait for more. */
	fcntl(probe->socket, F_SETFL, O_NONBLOCK);
	ok = omr_startup_reply_read(probe->socket, "omp-remote-worker", arena, reply, err);
	close(probe->socket);
	if (!ok && exit_info.stderr_tail[0])
		omr_error_append(err, "\n%s", exit_info.stderr_tail);
	return ok;
}

/*
 * Waits for a probe to exit, or kills it and returns false if SIGINT or SIGTERM is pending. A
 * driver may hang, and those signals are not handled until the server's loop runs.
 */
static bool wait_for_exit(const struct omr_spawned_worker *probe)
{
	struct pollfd polled = {probe->socket, .events = POLLIN};
	bool stopped = false;
	sigset_t pending;

	while (!stopped && poll(&polled, 1, OMR_MONITOR_INTERVAL / OMR_MILLISECOND) == 0)
		stopped = sigpending(&pending) == 0 &&
			  (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
	if (stopped)
		kill(-probe->pid, SIGKILL);
	waitid(P_PID, (id_t)probe->pid, &(siginfo_t){0}, WEXITED | WNOWAIT);
	return !stopped;
}

static bool list_devices(const struct omr_device_inventory *inventory,
			 struct omr_probed_backend *backend, struct omr_error *err)
{
	bool exited, listed;

	if (!omr_device_probe_start(inventory, backend, err))
		return false;
	exited = wait_for_exit(&backend->probe);
	listed = omr_device_probe_finish(&backend->probe, &backend->arena, &backend->reply, err);
	if (!exited)
		return omr_fail(err, OMR_ERR_SYSTEM,
				"it had not listed its devices when the server was told to stop");
	if (listed && (backend->reply->n_devices == 0 ||
		       backend->reply->n_devices > OMR_MAX_DEVICES - inventory->count))
		return omr_fail(err, OMR_ERR_INVALID, "a server offers between 1 and %d devices",
				OMR_MAX_DEVICES);
	return listed;
}

static bool probe(struct omr_device_inventory *inventory, const char *name, uint32_t asked,
		  struct omr_error *err)
{
	struct omr_probed_backend backend = {.asked = asked};

	for (size_t i = 0; i < inventory->backend_count; i++)
		if (strcmp(inventory->backends[i].name, name) == 0)
			return omr_fail(err, OMR_ERR_INVALID, "backend %s is named twice", name);
	snprintf(backend.name, sizeof(backend.name), "%s", name);
	if (!list_devices(inventory, &backend, err)) {
		omr_error_prepend(err, "backend %s: ", name);
		omr_arena_free(&backend.arena);
		return false;
	}
	backend.probed_at = omr_now();
	for (size_t i = 0; i < backend.reply->n_devices; i++)
		inventory->devices[inventory->count++] = backend.reply->devices[i];
	inventory->backends[inventory->backend_count++] = backend;
	return true;
}

static void probe_gpus(struct omr_device_inventory *inventory)
{
	struct omr_error err;

	for (size_t i = 0; i < OMR_LENGTH(gpu_backends); i++)
		if (!probe(inventory, gpu_backends[i].name, gpu_backends[i].asked, &err))
			omr_log("%s", err.text);
}

static bool probe_item(struct omr_device_inventory *inventory, const char *text, size_t length,
		       struct omr_error *err)
{
	char name[64], *colon;
	uint64_t asked = 0;

	snprintf(name, sizeof(name), "%.*s", (int)length, text);
	if (strcmp(name, OMR_ANY_GPUS) == 0) {
		probe_gpus(inventory);
		return true;
	}
	colon = name + strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
	if (colon == name ||
	    (*colon && (*colon != ':' || !omr_parse_number(colon + 1, OMR_MAX_DEVICES, &asked) ||
			asked == 0)))
		return omr_fail(err, OMR_ERR_INVALID,
				"'%s' is not NAME[:COUNT] with a count from 1 to %d, such as cuda "
				"or host:4",
				name, OMR_MAX_DEVICES);
	*colon = '\0';
	return probe(inventory, name, (uint32_t)asked, err);
}

bool omr_device_probe_all(struct omr_device_inventory *inventory, const char *backends,
			  const struct omr_policy *policy, struct omr_error *err)
{
	inventory->policy = policy;
	if (policy->allow_rules[0])
		omr_log("the sandbox is relaxed: %s", policy->allow_rules);
	for (size_t length;; backends += length + 1) {
		length = strcspn(backends, ",");
		if (!probe_item(inventory, backends, length, err))
			return false;
		if (!backends[length])
			break;
	}
	return inventory->count ||
	       omr_fail(
		       err, OMR_ERR_UNSUPPORTED,
		       "no GPU was found; to run kernels on this machine's CPU, add --backend host");
}

void omr_device_inventory_free(struct omr_device_inventory *inventory)
{
	while (inventory->backend_count)
		omr_arena_free(&inventory->backends[--inventory->backend_count].arena);
}
