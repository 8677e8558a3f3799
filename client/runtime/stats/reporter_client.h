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

struct omr_client_device;
struct omr_client_session;

struct omr_reporter_client {
	atomic_bool open;
	struct omr_shm shm;
	struct omr_framer framer;
};

bool omr_reporter_open(struct omr_client_session *session, const char *directory, bool forked,
		       struct omr_error *err);
/* Returns once the report has been printed and the files are whole. */
void omr_reporter_close(struct omr_client_session *session);
/* In a forked child. */
void omr_reporter_detach(struct omr_client_session *session);

void omr_reporter_send_device(struct omr_client_device *device);
void omr_reporter_send_call(struct omr_client_session *session, uint64_t began,
			    const char *location);
void omr_reporter_send_wait(struct omr_client_session *session, uint64_t began, uint64_t ended,
			    enum omr_wait_reason reason, const char *location);
/* In the order of the device's queue, and before the request leaves. `kernel` may be NULL. */
void omr_reporter_send_request(struct omr_client_device *device,
			       const struct omr_request_info *request, const char *kernel,
			       const char *location);
void omr_reporter_send_received(struct omr_client_device *device, uint64_t request);
void omr_reporter_send_timing(struct omr_client_device *device, const Omr__Timing *timing);

#endif
