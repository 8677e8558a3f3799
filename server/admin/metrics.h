/* Writes the broker's stats in Prometheus's text format. No text from a client appears there. */
#ifndef OMR_SERVER_ADMIN_METRICS_H
#define OMR_SERVER_ADMIN_METRICS_H

#include <stdio.h>

#include "server/broker/broker.h"

void omr_metrics_write(const struct omr_broker *broker, FILE *out);

#endif
