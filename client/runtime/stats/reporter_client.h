/*
 * Telling the reporter what happens, if the user has asked for a report or a trace. Otherwise
 * there is no reporter, and nothing here does anything.
 *
 * Only a thread that is inside the library writes, so all of it is safe in a signal handler.
 */
#ifndef OMR_CLIENT_RUNTIME_STATS_REPORTER_CLIENT_H
#define OMR_CLIENT_RUNTIME_STATS_REPORTER_CLIENT_H

#include "client/common/report_event.h"
#include "core/ipc/framer.h"

struct omr_device;
struct omr_session;

struct omr_recorder {
	atomic_bool open;
	struct omr_pipe pipe;
	struct omr_port port;
};

bool omr_recorder_open(struct omr_session *session, const char *folder, bool forked,
		       struct omr_error *err);
/* Returns once the report has been printed and the files are whole. */
void omr_recorder_close(struct omr_session *session);
/* In a forked child. */
void omr_recorder_abandon(struct omr_session *session);

void omr_recorder_device(struct omr_device *device);
void omr_recorder_call(struct omr_session *session, uint64_t began, const char *location);
void omr_recorder_wait(struct omr_session *session, uint64_t began, uint64_t ended,
		       enum omr_wait_reason reason, const char *location);
/* In the order of the device's queue, and before the request leaves. `kernel` may be NULL. */
void omr_recorder_request(struct omr_device *device, const struct omr_request_facts *request,
			  const char *kernel, const char *location);
void omr_recorder_received(struct omr_device *device, uint64_t request);
void omr_recorder_timing(struct omr_device *device, const Omr__Timing *timing);

#endif
