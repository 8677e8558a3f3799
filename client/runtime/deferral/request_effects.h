/* Classifies a request, for a program that does not wait for it. */
#ifndef OMR_CLIENT_RUNTIME_DEFERRAL_REQUEST_EFFECTS_H
#define OMR_CLIENT_RUNTIME_DEFERRAL_REQUEST_EFFECTS_H

#include "client/runtime/deferral/backlog.h"
#include "client/runtime/deferral/returned.h"
#include "proto/device.pb-c.h"

/* Returns what the program would lose if the request were never carried out. */
enum omr_request_effect omr_request_effect_of(const Omr__Request *request);
/* Returns the work that the request adds to its device's backlog. */
struct omr_backlog_work omr_request_work_of(const Omr__Request *request);

#endif
