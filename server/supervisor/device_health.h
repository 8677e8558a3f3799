/*
 * Whether the GPUs that the server offers are still there. A node can lose one at any time: to
 * a hardware fault, an upgrade of the driver, or a container's loss of its devices. So a back end
 * is probed again when there is doubt, without the broker waiting for it.
 */
#ifndef OMR_SERVER_SUPERVISOR_DEVICE_HEALTH_H
#define OMR_SERVER_SUPERVISOR_DEVICE_HEALTH_H

#include "server/supervisor/device_probe.h"

/* All zero is healthy. The back ends are in the inventory's order. */
struct omr_device_health {
	struct omr_backend_health {
		struct omr_spawned_worker probe; /* the pid is 0 unless one is running */
		uint64_t probed_at;
		bool probe_requested;
		char failure[1024]; /* or empty */
	} backends[OMR_MAX_DEVICES];
};

/* Returns why a GPU is lost, or NULL. Asks for a probe if the last is over 30 s old. */
const char *omr_device_health_failure(struct omr_device_health *health,
				      const struct omr_device_inventory *inventory);
/* Asks for a probe of a device's back end, since its worker has failed. */
void omr_device_health_request_probe(struct omr_device_health *health,
				     const struct omr_device_inventory *inventory, uint32_t device);
/* Starts the probes that are due, and ends those that hang. */
void omr_device_health_service(struct omr_device_health *health,
			       const struct omr_device_inventory *inventory, uint64_t now);
/* If that child, which has exited, is a probe: reaps it, takes its answer and returns true. */
bool omr_device_health_reap(struct omr_device_health *health,
			    const struct omr_device_inventory *inventory, pid_t child);

#endif
