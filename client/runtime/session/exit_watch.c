#include "client/runtime/session/exit_watch.h"

#include <sched.h>
#include <stdlib.h>

#include "client/runtime/session/fatal.h"
#include "client/runtime/session/sync.h"
#include "client/runtime/stats/unused_run.h"

void omr_exit_finish_quickly(void)
{
	omr_sync_for_exit(OMR_EXIT_QUICK);
	omr_unused_run_report();
}

void omr_exit_watch_quick_exit(void)
{
	at_quick_exit(omr_exit_finish_quickly);
}

static void on_exit_begun(int status, void *unused)
{
	struct omr_client_session *session = omr_session_current();

	(void)status, (void)unused;
	omr_exit_has_begun = omr_thread.exiting = true;
	if (!session || session->stage != OMR_STAGE_RUNNING)
		return;
	omr_returned_infer_joins(&session->libomp); /* libomp can still be asked */
	omr_session_set_stage(session, OMR_STAGE_EXITING);
	while (session->libomp.callers && !omr_thread.in_library)
		sched_yield();
}

void omr_exit_watch_exit(void)
{
	on_exit(on_exit_begun, NULL);
}
