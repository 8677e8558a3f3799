/* Tells a worker that is opening a GPU which other workers of this server hold that GPU. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "server/broker/broker.h"

/* Limits the wait for a GPU, since a worker that hangs in its driver must not block later ones. */
#define LONGEST_RELEASE (5 * OMR_SECOND)

static struct omr_sharing *sharing_of(const struct omr_worker_process *worker)
{
	return &worker->shm.channels->state->worker.sharing;
}

static bool is_releasing(struct omr_worker_process *worker)
{
	if (worker->session)
		return false;
	if (!worker->waited_since)
		worker->waited_since = omr_now();
	return omr_now() < worker->waited_since + LONGEST_RELEASE;
}

void omr_device_sharing_update(const struct omr_broker *broker,
			       const struct omr_worker_process *opening)
{
	const Omr__Device *device = broker->inventory.devices[opening->channel];
	struct omr_sharing *sharing = sharing_of(opening);
	char holder[sizeof(sharing->holder)] = "";
	struct omr_worker_process *other;
	bool being_released = false;

	if (!device->is_gpu || sharing->opened)
		return;
	LIST_FOREACH(other, &broker->workers, link) {
		if (other->channel != opening->channel || !other->process.pid ||
		    !sharing_of(other)->opened)
			continue;
		being_released |= is_releasing(other);
		/* Clients learn each other's names only where one keeps another out. */
		if (other->session && strcmp(device->compute_mode, OMR_EXCLUSIVE_MODE) == 0)
			snprintf(holder, sizeof(holder), "session %" PRIu64 " of %s%s",
				 other->session->number, other->session->name.text,
				 omr_broker_session_is_disconnected(other->session)
					 ? ", which is disconnected"
					 : "");
	}
	memcpy(sharing->holder, holder, sizeof(holder));
	sharing->being_released = being_released;
}
