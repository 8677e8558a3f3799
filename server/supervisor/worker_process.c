#include "server/supervisor/worker_process.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/util/array.h"
#include "server/common/peer_copy_shm.h"
#include "server/supervisor/exit_report.h"

#define GRACE OMR_SECOND

bool omr_worker_process_start(const struct omr_worker_params *params,
			      struct omr_worker_process **out, struct omr_error *err)
{
	const Omr__Device *device = params->device;
	struct omr_spawn_params spawn = {device->backend, device->index, params->policy, params,
					 .memory = omr_shm_create(err)};
	struct omr_worker_process *worker;

	if (spawn.memory < 0)
		return false;
	worker = calloc(1, sizeof(*worker));
	if (!worker) {
		omr_error_set(err, OMR_ERR_NO_MEMORY, "the server is out of memory");
		goto close_memory;
	}
	if (!omr_shm_open(&worker->shm, OMR_SHM_RELAY, spawn.memory, -1, 1, err))
		goto free_worker;
	omr_stream_init(&worker->stream, OMR_STREAM_SERVER, params->channel, worker->shm.channels,
			params->transport);
	spawn.timeout = omr_kernel_timeout_for(&worker->stream, device, &params->policy->limits);
	if (!omr_spawn_worker(&spawn, &worker->process, err))
		goto close_shm;
	close(spawn.memory);
	worker->shm.socket = worker->process.socket;
	worker->listening = true;
	worker->peer_copy_fd = params->peer_copy_fd;
	worker->channel = params->channel;
	*out = worker;
	return true;

close_shm:
	omr_shm_close(&worker->shm);
free_worker:
	free(worker);
close_memory:
	close(spawn.memory);
	return false;
}

void omr_worker_process_stop(struct omr_worker_process *worker)
{
	worker->session = NULL;
	worker->kill_at = omr_now() + GRACE;
	if (worker->process.pid)
		omr_monitor_expect_exit(worker->process.monitor);
	omr_stream_close_local(&worker->stream, "");
}

void omr_worker_process_check_deadlines(struct omr_worker_process *worker, uint64_t now,
					uint64_t *timeout)
{
	if (!worker->kill_at || !worker->process.pid)
		return;
	if (now < worker->kill_at) {
		*timeout = omr_min(*timeout, worker->kill_at - now);
		return;
	}
	kill(-worker->process.pid, SIGKILL);
	worker->kill_at = 0;
}

void omr_worker_process_reap(struct omr_worker_process *worker)
{
	struct omr_channel_state *state = worker->shm.channels->state;
	struct omr_exit_info end;

	omr_spawn_reap(&worker->process, &end);
	worker->listening = false;
	if (end.violation.text[0])
		state->worker.stats.refusals++;
	worker->exit_report = omr_exit_report(state, &end);
	omr_stream_close_remote(&worker->stream, worker->exit_report.text, end.signal == SIGTERM);
	/* Another device may be waiting for this worker's side of a peer copy. */
	if (worker->session)
		omr_peer_copy_shm_abort(worker->peer_copy_fd, worker->channel);
}

void omr_worker_process_free(struct omr_worker_process *worker)
{
	omr_stream_free(&worker->stream);
	omr_shm_close(&worker->shm);
	free(worker);
}
