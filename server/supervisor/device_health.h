/*
 * Checks that the server's GPUs are still present. A server can lose one at any time: to a hardware
 * fault, a driver upgrade, or a container's loss of its devices. So a backend is probed again on
 * request, and the broker does not wait for the probe.
 */
#ifndef OMR_SERVER_SUPERVISOR_DEVICE_HEALTH_H
#define OMR_SERVER_SUPERVISOR_DEVICE_HEALTH_H

#include "server/supervisor/device_probe.h"

/* Returns why a GPU is lost, or NULL. Requests a probe if the last one is over 30 s old. */
const char *omr_device_health_failure(struct omr_device_inventory *inventory);
/* Requests a probe of a device's backend. Call it when that device's worker has failed. */
void omr_device_health_request_probe(struct omr_device_inventory *inventory, uint32_t device);
/* Starts the probes that are due, and kills those that hang. */
void omr_device_health_service(struct omr_device_inventory *inventory, uint64_t now);
/* If the exited `child` is a probe, reaps it, records its result and returns true. */
bool omr_device_health_reap(struct omr_device_inventory *inventory, pid_t child);

#endif
