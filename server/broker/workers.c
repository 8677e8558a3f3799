/* Relays bytes for all of the broker's workers, and reaps them, even after their sessions end. */
#include <inttypes.h>
#include <sys/wait.h>

#include "server/broker/broker.h"
#include "server/common/log.h"

void omr_workers_reap(struct omr_broker *broker)
{
	for (;;) {
		struct omr_worker_process *worker;
		siginfo_t child = {0};

		if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) || !child.si_pid)
			return;
		LIST_FOREACH(worker, &broker->workers, link)
			if (worker->process.pid == child.si_pid)
				break;
		if (!worker) {
			/* The child is a probe, or else an orphan if the server is PID 1. */
			if (!omr_device_health_reap(&broker->inventory, child.si_pid))
				waitpid(child.si_pid, NULL, 0);
			continue;
		}
		if (child.si_code != CLD_EXITED || child.si_status != 0)
			omr_device_health_request_probe(&broker->inventory, worker->channel);
		omr_worker_process_reap(worker);
		if (worker->session)
			omr_log("session %" PRIu64 " lost a worker: %s", worker->session->number,
				worker->exit_report.text);
	}
}

static void service_worker(struct omr_worker_process *worker, uint64_t now, uint64_t *timeout)
{
	struct omr_error err;

	if (worker->session && !omr_streams_service(&worker->shm, &worker->stream, timeout, &err))
		omr_broker_session_end(worker->session, err.text);
	omr_worker_process_check_deadlines(worker, now, timeout);
	if (worker->session || worker->process.pid)
		return;
	LIST_REMOVE(worker, link);
	omr_worker_process_free(worker);
}

void omr_workers_service(struct omr_broker *broker, uint64_t now, uint64_t *timeout)
{
	for (struct omr_worker_process *worker = LIST_FIRST(&broker->workers), *next; worker;
	     worker = next) {
		next = LIST_NEXT(worker, link);
		if (worker->session)
			omr_device_sharing_update(broker, worker);
		service_worker(worker, now, timeout);
	}
}

bool omr_workers_add_pollfds(const struct omr_broker *broker, omr_poll_list *polled,
			     omr_shm_list *shms, struct omr_error *err)
{
	struct omr_worker_process *worker;

	LIST_FOREACH(worker, &broker->workers, link) {
		struct pollfd entry = {worker->listening ? worker->shm.socket : -1,
				       .events = POLLIN};

		if (!omr_array_push(polled, entry, err) ||
		    (worker->session && !omr_array_push(shms, &worker->shm, err)))
			return false;
	}
	return true;
}

void omr_workers_handle_pollfds(struct omr_broker *broker, const struct pollfd *polled)
{
	struct omr_worker_process *worker;

	LIST_FOREACH(worker, &broker->workers, link)
		if (polled++->revents && !omr_shm_relay_drain(&worker->shm)) {
			/* The worker is exiting, or a kernel closed the socket: then kill it. */
			worker->listening = false;
			worker->kill_at = omr_now() + OMR_SECOND;
		}
}
