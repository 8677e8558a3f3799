/* Words how a worker ended, for its client and the log. */
#ifndef OMR_SERVER_SUPERVISOR_EXIT_REPORT_H
#define OMR_SERVER_SUPERVISOR_EXIT_REPORT_H

#include "core/util/text.h"
#include "server/supervisor/monitor.h"

/* Returns what the worker was doing, as its channel's `state` shows, and what ended it. */
struct omr_text omr_exit_report(const struct omr_channel_state *state,
				const struct omr_exit_info *end);

#endif
