#include "server/supervisor/device_health.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "server/common/log.h"

/* These are the least times between probes: on request, after a failure and after a success. */
#define AFTER_REQUEST OMR_SECOND
#define AFTER_FAILURE (5 * OMR_SECOND)
#define AFTER_SUCCESS (30 * OMR_SECOND)
/* Without persistence mode, a driver takes seconds to start each GPU. */
#define LONGEST_PROBE (120 * OMR_SECOND)

static bool has_gpu(const struct omr_probed_backend *backend)
{
	for (size_t i = 0; i < backend->reply->n_devices; i++)
		if (backend->reply->devices[i]->is_gpu)
			return true;
	return false;
}

static bool is_older(const struct omr_probed_backend *backend, uint64_t age)
{
	return omr_now() >= backend->probed_at + age;
}

/* Records a probe's result, and logs it if it has changed. `failure` is NULL on success. */
static void set_result(struct omr_probed_backend *backend, const char *failure)
{
	bool was_lost = backend->failure[0];

	backend->failure[0] = '\0';
	if (failure)
		snprintf(backend->failure, sizeof(backend->failure),
			 "backend %s has lost a GPU: %s", backend->name, failure);
	if (failure && !was_lost)
		omr_log("%s", backend->failure);
	else if (!failure && was_lost)
		omr_log("backend %s has all its GPUs again", backend->name);
}

/* Logs that a probe did not run, as for lack of memory. That loses no GPU, so nothing changes. */
static void log_inconclusive(const struct omr_probed_backend *backend, const struct omr_error *err)
{
	omr_log("cannot check the GPUs of backend %s: %s", backend->name, err->text);
}

const char *omr_device_health_failure(struct omr_device_inventory *inventory)
{
	const char *failure = NULL;

	for (size_t i = 0; i < inventory->backend_count; i++) {
		struct omr_probed_backend *backend = &inventory->backends[i];

		backend->probe_requested |= is_older(backend, AFTER_SUCCESS);
		if (backend->failure[0])
			failure = backend->failure;
	}
	return failure;
}

void omr_device_health_request_probe(struct omr_device_inventory *inventory, uint32_t device)
{
	for (size_t i = 0; i < inventory->backend_count; i++)
		if (strcmp(inventory->backends[i].name, inventory->devices[device]->backend) == 0)
			inventory->backends[i].probe_requested = true;
}

static bool is_due(const struct omr_probed_backend *backend)
{
	return has_gpu(backend) &&
	       ((backend->probe_requested && is_older(backend, AFTER_REQUEST)) ||
		(backend->failure[0] && is_older(backend, AFTER_FAILURE)));
}

void omr_device_health_service(struct omr_device_inventory *inventory, uint64_t now)
{
	for (size_t i = 0; i < inventory->backend_count; i++) {
		struct omr_probed_backend *backend = &inventory->backends[i];
		struct omr_error err;

		if (backend->probe.pid && is_older(backend, LONGEST_PROBE)) {
			kill(-backend->probe.pid, SIGKILL);
			set_result(backend, "its driver has hung");
		} else if (!backend->probe.pid && is_due(backend)) {
			backend->probed_at = now;
			backend->probe_requested = false;
			if (!omr_device_probe_start(inventory, backend, &err))
				log_inconclusive(backend, &err);
		}
	}
}

/* Fails if an offered device is not in `now`. For devices without an id, only the count tells. */
static bool check_all_listed(const Omr__StartupReply *offered, const Omr__StartupReply *now,
			     struct omr_error *err)
{
	for (size_t i = 0; i < offered->n_devices; i++) {
		const Omr__Device *device = offered->devices[i];
		bool listed = !device->id[0] && i < now->n_devices;

		for (size_t j = 0; device->id[0] && j < now->n_devices; j++)
			listed |= strcmp(now->devices[j]->id, device->id) == 0;
		if (!listed)
			return omr_fail(err, OMR_ERR_FAULT, "its driver no longer lists %s%s%s",
					device->name, device->id[0] ? ", " : "", device->id);
	}
	return true;
}

bool omr_device_health_reap(struct omr_device_inventory *inventory, pid_t child)
{
	for (size_t i = 0; i < inventory->backend_count; i++) {
		struct omr_probed_backend *backend = &inventory->backends[i];
		struct omr_arena arena = {0};
		struct omr_error err;
		Omr__StartupReply *reply;
		bool ok;

		if (backend->probe.pid != child)
			continue;
		ok = omr_device_probe_finish(&backend->probe, &arena, &reply, &err) &&
		     check_all_listed(backend->reply, reply, &err);
		if (reply)
			set_result(backend, ok ? NULL : err.text);
		else
			log_inconclusive(backend, &err);
		omr_arena_free(&arena);
		return true;
	}
	return false;
}
