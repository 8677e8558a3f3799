#include "client/runtime/stats/reporter_client.h"

#include <stdio.h>
#include <unistd.h>

#include "client/common/link_client.h"
#include "core/os/stderr.h"
#include "core/util/array.h"

#define REPORTER_CHECK_INTERVAL (250 * OMR_MILLISECOND)

static bool wait_for_room(struct omr_framer *framer, enum omr_framer_need need, uint32_t seen,
			  struct omr_error *err)
{
	struct omr_shm *shm = framer->channel->shm;

	(void)need;
	return omr_shm_sleep(shm, seen, REPORTER_CHECK_INTERVAL) || !omr_shm_relay_is_gone(shm) ||
	       omr_fail(err, OMR_ERR_SYSTEM, OMR_REPORTER_PROGRAM " has gone");
}

/* Warns that the reporter has gone. The program carries on, as its results matter more. */
static void warn_reporter_died(void)
{
	omr_print_notice(OMR_REPORTER_PROGRAM
			 " has ended early; the report and the trace are lost");
}

void omr_reporter_send(struct omr_reporter_client *reporter, struct omr_report_event *event)
{
	if (!reporter->open)
		return;
	if (!event->time)
		event->time = omr_now();
	if (!omr_framer_send_frame(&reporter->framer, OMR_FRAME_DATA, event, sizeof(*event),
				   NULL) &&
	    atomic_exchange(&reporter->open, false))
		warn_reporter_died();
}

bool omr_reporter_open(struct omr_reporter_client *reporter,
		       const struct omr_report_options *options, const char *directory, bool forked,
		       struct omr_error *err)
{
	bool prints = options->mode == OMR_REPORT_ON;
	struct omr_arena arena = {0};
	Omr__StartupReply *empty;
	char process[16];
	const char *argv[OMR_REPORTER_ARGUMENTS + 1] = {
		OMR_REPORTER_PROGRAM,
		[OMR_REPORTER_PROCESS] = process,
		[OMR_REPORTER_FORKED] = forked ? "forked" : "",
		[OMR_REPORTER_PRINTS] = prints ? "print" : "",
		[OMR_REPORTER_JSON_FILE] = options->json_file ? options->json_file : "",
		[OMR_REPORTER_TRACE_FILE] = options->trace_file ? options->trace_file : "",
	};

	if (!prints && !options->json_file && !options->trace_file)
		return true;
	snprintf(process, sizeof(process), "%d", getpid());
	reporter->open = omr_framer_open(&reporter->framer, err) &&
			 omr_helper_start(directory, argv, &reporter->shm, &arena, &empty, err);
	reporter->framer.channel = reporter->shm.channels;
	reporter->framer.wait = wait_for_room;
	omr_arena_free(&arena);
	return reporter->open;
}

void omr_reporter_close(struct omr_reporter_client *reporter)
{
	if (!atomic_exchange(&reporter->open, false))
		return;
	if (omr_shm_relay_is_gone(&reporter->shm))
		warn_reporter_died();
	else
		omr_helper_finish(&reporter->shm);
}

void omr_reporter_detach(struct omr_reporter_client *reporter)
{
	reporter->open = false;
	if (reporter->shm.count)
		omr_shm_close(&reporter->shm);
}
