/* Parses and formats HOST[:PORT], and resolves it to the URLs that ZeroMQ takes. */
#ifndef OMR_CORE_CONFIG_ENDPOINT_H
#define OMR_CORE_CONFIG_ENDPOINT_H

#include <stdint.h>

#include "core/util/array.h"

#define OMR_DEFAULT_PORT 7745

struct omr_endpoint {
	char host[256]; /* a name or a number; IPv6 without its brackets */
	uint16_t port;
};

struct omr_endpoint_text {
	char text[272];
};

typedef OMR_ARRAY(struct omr_endpoint_text) omr_url_list;

bool omr_endpoint_parse(const char *text, struct omr_endpoint *endpoint, struct omr_error *err);
struct omr_endpoint_text omr_endpoint_text(const struct omr_endpoint *endpoint);

/* Appends a numeric tcp:// URL for each of the host's addresses, IPv4 first. */
bool omr_endpoint_resolve(const struct omr_endpoint *endpoint, omr_url_list *urls,
			  struct omr_error *err);

#endif
