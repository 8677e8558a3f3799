/* /metrics and /healthz, served from the broker's own loop, so that an answer shows it is alive. */
#ifndef OMR_SERVER_ADMIN_HTTP_H
#define OMR_SERVER_ADMIN_HTTP_H

#include "server/broker/broker.h"

struct omr_http {
	struct MHD_Daemon *daemon;    /* or NULL, and then the other calls do nothing */
	int descriptor;		      /* to poll */
	struct omr_endpoint endpoint; /* as bound */
};

bool omr_http_start(struct omr_http *http, struct omr_broker *broker,
		    const struct omr_endpoint *endpoint, struct omr_error *err);
void omr_http_stop(struct omr_http *http);

/* For when the descriptor is readable, and now and then for idle connections. */
void omr_http_service(struct omr_http *http);
bool omr_http_has_work(struct omr_http *http);

#endif
