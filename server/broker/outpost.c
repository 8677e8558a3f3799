#include "server/broker/outpost.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/array.h"
#include "core/source.h"
#include "server/inboxes.h"

#define GRACE OMR_SECOND

bool omr_outpost_start(const struct omr_commission *commission, struct omr_outpost **out,
		       struct omr_error *err)
{
	const Omr__Device *device = commission->device;
	struct omr_spawn spawn = {"serve", device->backend, device->index, omr_pipe_memory(err),
				  commission->inboxes};
	struct omr_outpost *outpost;

	if (spawn.memory < 0)
		return false;
	outpost = calloc(1, sizeof(*outpost));
	if (!outpost) {
		omr_error_set(err, OMR_NO_MEMORY, "the server is out of memory");
		goto close_memory;
	}
	if (!omr_pipe_open(&outpost->pipe, OMR_RELAY, spawn.memory, -1, 1, err))
		goto free_outpost;
	if (!omr_spawn_worker(&spawn, &outpost->process, err))
		goto close_pipe;
	close(spawn.memory);
	outpost->pipe.socket = outpost->process.socket;
	outpost->listening = true;
	outpost->inboxes = commission->inboxes;
	outpost->channel = commission->channel;
	omr_lane_init(&outpost->lane, OMR_LANE_SERVER, commission->channel, outpost->pipe.channels,
		      commission->peer);
	*out = outpost;
	return true;

close_pipe:
	omr_pipe_close(&outpost->pipe);
free_outpost:
	free(outpost);
close_memory:
	close(spawn.memory);
	return false;
}

void omr_outpost_dismiss(struct omr_outpost *outpost)
{
	outpost->session = NULL;
	outpost->kill_at = omr_now() + GRACE;
	omr_lane_close_local(&outpost->lane, "");
}

void omr_outpost_kill(struct omr_outpost *outpost)
{
	if (outpost->process.pid)
		kill(-outpost->process.pid, SIGKILL);
	outpost->kill_at = 0;
}

void omr_outpost_keep_time(struct omr_outpost *outpost, uint64_t now, uint64_t *timeout)
{
	if (outpost->kill_at && now >= outpost->kill_at)
		omr_outpost_kill(outpost);
	else if (outpost->kill_at)
		*timeout = omr_min(*timeout, outpost->kill_at - now);
}

/* The remark is the worker's, so it is copied before it is read: "activity\nlocation". */
static bool name_activity(const struct omr_outpost *outpost, struct omr_error *story)
{
	char remark[sizeof(outpost->pipe.channels->state->remark)], *location = remark;
	struct omr_phrase place;

	memcpy(remark, outpost->pipe.channels->state->remark, sizeof(remark));
	remark[sizeof(remark) - 1] = '\0';
	strsep(&location, "\n");
	place = omr_source_place(location);
	omr_error_set(story, OMR_FAULT, "%.500s", remark[0] ? remark : "the device's worker");
	if (place.text[0])
		omr_error_append(story, " at %s", place.text);
	return remark[0];
}

static void name_signal(int signal, bool in_kernel, struct omr_error *story)
{
	const char *name = sigabbrev_np(signal);

	omr_error_append(story, " %s with signal %d (SIG%s, %s)",
			 signal == SIGKILL || signal == SIGTERM ? "was killed" : "crashed", signal,
			 name ? name : "RT", strsignal(signal));
	if (signal == SIGKILL)
		omr_error_append(story, "\nThe node may have run out of memory.");
	else if (in_kernel && (signal == SIGSEGV || signal == SIGBUS))
		omr_error_append(story,
				 "\nLook for a pointer whose data was not mapped, an index out of "
				 "bounds, or a need for more stack (LIBOMPTARGET_STACK_SIZE).");
}

static void add_last_words(const struct omr_outpost *outpost, struct omr_error *story)
{
	char words[1024];
	ssize_t got = pread(outpost->process.errors, words, sizeof(words) - 1, 0);

	if (got > 0)
		omr_error_append(story, "\n%.*s", (int)got, words);
}

void omr_outpost_bury(struct omr_outpost *outpost)
{
	struct omr_error story;
	bool in_kernel = name_activity(outpost, &story);
	int status = 0;

	/* Until it is reaped its number cannot be reused, so this reaches only what it started. */
	omr_outpost_kill(outpost);
	waitpid(outpost->process.pid, &status, 0);
	outpost->process.pid = 0;
	outpost->listening = false;

	if (WIFSIGNALED(status))
		name_signal(WTERMSIG(status), in_kernel, &story);
	else if (in_kernel)
		omr_error_append(&story,
				 " called exit(%d), which a target region may not do; return a "
				 "status to the host instead",
				 WEXITSTATUS(status));
	else
		omr_error_append(&story, " ended with status %d", WEXITSTATUS(status));
	add_last_words(outpost, &story);
	snprintf(outpost->epitaph, sizeof(outpost->epitaph), "%s", story.text);
	omr_lane_close_remote(&outpost->lane, outpost->epitaph);
	/* Another device may be waiting for its half of a copy. */
	if (outpost->session)
		omr_inboxes_withdraw(outpost->inboxes, outpost->channel);
}

void omr_outpost_free(struct omr_outpost *outpost)
{
	omr_lane_free(&outpost->lane);
	omr_pipe_close(&outpost->pipe);
	close(outpost->process.errors);
	free(outpost);
}
