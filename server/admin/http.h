/* Serves /metrics and /healthz from the broker's own loop, so a reply shows that the loop runs. */
#ifndef OMR_SERVER_ADMIN_HTTP_H
#define OMR_SERVER_ADMIN_HTTP_H

#include "server/broker/broker.h"

struct omr_http {
	struct MHD_Daemon *daemon;    /* NULL until started; the other calls then do nothing */
	int descriptor;		      /* to poll */
	struct omr_endpoint endpoint; /* as bound */
};

bool omr_http_start(struct omr_http *http, struct omr_broker *broker,
		    const struct omr_endpoint *endpoint, struct omr_error *err);
void omr_http_stop(struct omr_http *http);

/* Handles connections. Call it when `descriptor` is readable, and periodically for timeouts. */
void omr_http_service(struct omr_http *http);
/* Returns true if omr_http_service() is due, even though `descriptor` may not be readable. */
bool omr_http_has_work(struct omr_http *http);

#endif
