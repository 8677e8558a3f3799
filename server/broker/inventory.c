#include "server/broker/inventory.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/array.h"
#include "core/text.h"
#include "plugins/backend.h"
#include "server/broker/log.h"
#include "server/broker/spawn.h"

static const struct {
	const char *name;
	uint32_t asked;
} gpu_backends[] = {{"cuda", 0}, {"hsa", 0}, {"spirv", OMR_ONLY_GPUS}};

/* A driver may hang, and the signals that stop the server are blocked until its loop runs. */
static bool await_answer(const struct omr_process *worker, struct omr_error *err)
{
	struct pollfd answer = {worker->socket, .events = POLLIN};
	sigset_t pending;

	while (poll(&answer, 1, OMR_PATROL_INTERVAL / OMR_MILLISECOND) == 0)
		if (sigpending(&pending) == 0 &&
		    (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM))) {
			kill(-worker->pid, SIGKILL);
			return omr_fail(
				err, OMR_SYSTEM,
				"it had not listed its devices when the server was told to stop");
		}
	return true;
}

static bool ask_worker(const char *backend, uint32_t asked, const struct omr_policy *policy,
		       struct omr_arena *arena, Omr__Roster **roster, struct omr_error *err)
{
	struct omr_spawn spawn = {"probe", backend, asked, -1, -1, .policy = policy};
	struct omr_findings findings;
	struct omr_process worker;
	bool ok;

	if (!omr_spawn_worker(&spawn, &worker, err))
		return false;
	ok = await_answer(&worker, err) &&
	     omr_roster_read(worker.socket, "omp-remote-worker", arena, roster, err);
	close(worker.socket);
	waitid(P_PID, (id_t)worker.pid, &(siginfo_t){0}, WEXITED | WNOWAIT);
	omr_spawn_reap(&worker, &findings);
	if (!ok && findings.last_words[0])
		omr_error_append(err, "\n%s", findings.last_words);
	return ok;
}

static bool probe(struct omr_inventory *inventory, const char *backend, uint32_t asked,
		  struct omr_error *err)
{
	struct omr_arena arena = {0};
	Omr__Roster *roster;

	for (size_t i = 0; i < inventory->count; i++)
		if (strcmp(inventory->devices[i]->backend, backend) == 0)
			return omr_fail(err, OMR_INVALID, "back end %s is named twice", backend);
	if (!ask_worker(backend, asked, inventory->policy, &arena, &roster, err))
		goto fail;
	if (roster->n_devices == 0 || roster->n_devices > OMR_MAX_DEVICES - inventory->count) {
		omr_error_set(err, OMR_INVALID, "a server offers between 1 and %d devices",
			      OMR_MAX_DEVICES);
		goto fail;
	}
	for (size_t i = 0; i < roster->n_devices; i++)
		inventory->devices[inventory->count++] = roster->devices[i];
	inventory->rosters[inventory->roster_count++] = arena;
	return true;

fail:
	omr_error_prepend(err, "back end %s: ", backend);
	omr_arena_free(&arena);
	return false;
}

static void probe_gpus(struct omr_inventory *inventory)
{
	struct omr_error err;

	for (size_t i = 0; i < OMR_LENGTH(gpu_backends); i++)
		if (!probe(inventory, gpu_backends[i].name, gpu_backends[i].asked, &err))
			omr_log("%s", err.text);
}

static bool take_one(struct omr_inventory *inventory, const char *text, size_t length,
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
		return omr_fail(err, OMR_INVALID,
				"'%s' is not NAME[:COUNT] with a count from 1 to %d, such as cuda "
				"or host:4",
				name, OMR_MAX_DEVICES);
	*colon = '\0';
	return probe(inventory, name, (uint32_t)asked, err);
}

bool omr_inventory_take(struct omr_inventory *inventory, const char *backends,
			const struct omr_policy *policy, struct omr_error *err)
{
	inventory->policy = policy;
	if (policy->allowances[0])
		omr_log("the sandbox is relaxed: %s", policy->allowances);
	for (size_t length;; backends += length + 1) {
		length = strcspn(backends, ",");
		if (!take_one(inventory, backends, length, err))
			return false;
		if (!backends[length])
			break;
	}
	return inventory->count ||
	       omr_fail(
		       err, OMR_UNSUPPORTED,
		       "no GPU was found; to run kernels on this machine's CPU, add --backend host");
}

void omr_inventory_free(struct omr_inventory *inventory)
{
	while (inventory->roster_count)
		omr_arena_free(&inventory->rosters[--inventory->roster_count]);
}
