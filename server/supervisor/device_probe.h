/* Finds the devices that the server offers. Workers list them, as the broker loads no driver. */
#ifndef OMR_SERVER_SUPERVISOR_DEVICE_PROBE_H
#define OMR_SERVER_SUPERVISOR_DEVICE_PROBE_H

#include "core/ipc/startup.h"
#include "proto/constants.h"
#include "server/common/policy.h"
#include "server/supervisor/spawn.h"

#define OMR_ANY_GPUS "gpus"

struct omr_probed_backend {
	char name[64];
	uint32_t asked;		  /* the `count` argument in plugins/backend.h */
	Omr__StartupReply *reply; /* the backend's devices when the server started */
	struct omr_arena arena;

	/* server/supervisor/device_health.h keeps these current. */
	struct omr_spawned_worker probe; /* the pid is 0 unless one is running */
	uint64_t probed_at;
	bool probe_requested;
	char failure[1024]; /* why a GPU is lost, or empty */
};

struct omr_device_inventory {
	const struct omr_policy *policy;
	Omr__Device *devices[OMR_MAX_DEVICES];
	size_t count;
	struct omr_probed_backend backends[OMR_MAX_DEVICES];
	size_t backend_count;
};

/* Probes `backends`, a list of NAME[:COUNT]. Fails if a named one, or every one, has no device. */
bool omr_device_probe_all(struct omr_device_inventory *inventory, const char *backends,
			  const struct omr_policy *policy, struct omr_error *err);
void omr_device_inventory_free(struct omr_device_inventory *inventory);

/* Starts a probe: a worker that lists a backend's devices and exits. */
bool omr_device_probe_start(const struct omr_device_inventory *inventory,
			    struct omr_probed_backend *backend, struct omr_error *err);
/* Reaps a probe that has exited, and reads its list of devices into `*reply`. */
bool omr_device_probe_finish(struct omr_spawned_worker *probe, struct omr_arena *arena,
			     Omr__StartupReply **reply, struct omr_error *err);

#endif
