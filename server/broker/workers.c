/* All of the broker's workers, those of ended sessions too: relaying for them, and reaping them. */
#include <inttypes.h>
#include <sys/wait.h>

#include "server/broker/broker.h"
#include "server/common/log.h"

void omr_workers_reap(struct omr_broker *broker)
{
	for (;;) {
		struct omr_outpost *outpost;
		siginfo_t child = {0};

		if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) || !child.si_pid)
			return;
		LIST_FOREACH(outpost, &broker->outposts, link)
			if (outpost->process.pid == child.si_pid)
				break;
		if (!outpost) {
			/* A probe, or else an orphan, when the server is PID 1. */
			if (!omr_health_reap(&broker->health, &broker->inventory, child.si_pid))
				waitpid(child.si_pid, NULL, 0);
			continue;
		}
		if (child.si_code != CLD_EXITED || child.si_status != 0)
			omr_health_doubt(&broker->health, &broker->inventory, outpost->channel);
		omr_outpost_bury(outpost);
		if (outpost->session)
			omr_log("session %" PRIu64 " lost a worker: %s", outpost->session->number,
				outpost->epitaph);
	}
}

static void tend(struct omr_outpost *outpost, uint64_t now, uint64_t *timeout)
{
	struct omr_error err;

	if (outpost->session && !omr_lanes_tend(&outpost->pipe, &outpost->lane, timeout, &err))
		omr_session_end(outpost->session, err.text);
	omr_outpost_keep_time(outpost, now, timeout);
	if (outpost->session || outpost->process.pid)
		return;
	LIST_REMOVE(outpost, link);
	omr_outpost_free(outpost);
}

void omr_workers_tend(struct omr_broker *broker, uint64_t now, uint64_t *timeout)
{
	for (struct omr_outpost *outpost = LIST_FIRST(&broker->outposts), *next; outpost;
	     outpost = next) {
		next = LIST_NEXT(outpost, link);
		if (outpost->session)
			omr_sharing_update(broker, outpost);
		tend(outpost, now, timeout);
	}
}

bool omr_workers_watch(const struct omr_broker *broker, omr_poll_list *polled,
		       struct omr_error *err)
{
	const struct omr_outpost *outpost;

	LIST_FOREACH(outpost, &broker->outposts, link) {
		struct pollfd entry = {outpost->listening ? outpost->pipe.socket : -1,
				       .events = POLLIN};

		if (!omr_array_push(polled, entry, err))
			return false;
	}
	return true;
}

void omr_workers_answer(struct omr_broker *broker, const struct pollfd *polled)
{
	struct omr_outpost *outpost;

	LIST_FOREACH(outpost, &broker->outposts, link)
		if (polled++->revents && !omr_pipe_relay_answers(&outpost->pipe)) {
			/* It is dying; or else a kernel closed the socket, and it must. */
			outpost->listening = false;
			outpost->kill_at = omr_now() + OMR_SECOND;
		}
}
