#include "core/config/endpoint.h"

#include <netdb.h>
#include <stdio.h>
#include <string.h>

#include "core/os/socket.h"
#include "core/util/units.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

bool omr_endpoint_parse(const char *text, struct omr_endpoint *endpoint, struct omr_error *err)
{
	bool bracketed = text[0] == '[';
	const char *host = text + bracketed;
	size_t length = strspn(host, bracketed ? NAME_CHARACTERS ":%" : NAME_CHARACTERS);
	bool closed = bracketed && host[length] == ']';
	const char *rest = host + length + closed;
	uint64_t port = OMR_DEFAULT_PORT;

	if (length == 0 || length >= sizeof(endpoint->host) || bracketed != closed ||
	    (*rest && *rest != ':'))
		return omr_fail(err, OMR_ERR_INVALID,
				"'%.300s' is not HOST[:PORT], such as gpu1, 0.0.0.0:%d or [::1]:%d",
				text, OMR_DEFAULT_PORT, OMR_DEFAULT_PORT);
	if (*rest && !omr_parse_number(rest + 1, UINT16_MAX, &port))
		return omr_fail(err, OMR_ERR_INVALID,
				"the port in '%.300s' is not a number up to 65535 (an IPv6 host "
				"goes in brackets)",
				text);
	snprintf(endpoint->host, sizeof(endpoint->host), "%.*s", (int)length, host);
	endpoint->port = (uint16_t)port;
	return true;
}

struct omr_endpoint_text omr_endpoint_text(const struct omr_endpoint *endpoint)
{
	struct omr_endpoint_text out;

	snprintf(out.text, sizeof(out.text), strchr(endpoint->host, ':') ? "[%s]:%u" : "%s:%u",
		 endpoint->host, endpoint->port);
	return out;
}

static bool append_family(const struct omr_host_addresses *found, int family, uint16_t port,
			  omr_url_list *urls, struct omr_error *err)
{
	for (size_t i = 0; i < found->count; i++) {
		const struct omr_socket_address *address = &found->at[i];
		struct omr_endpoint numeric = {.port = port};
		struct omr_endpoint_text url;

		if (address->any.sa_family != family ||
		    getnameinfo(&address->any, address->size, numeric.host, sizeof(numeric.host),
				NULL, 0, NI_NUMERICHOST))
			continue;
		snprintf(url.text, sizeof(url.text), "tcp://%s", omr_endpoint_text(&numeric).text);
		if (!omr_array_push(urls, url, err))
			return false;
	}
	return true;
}

bool omr_endpoint_resolve(const struct omr_endpoint *endpoint, omr_url_list *urls,
			  struct omr_error *err)
{
	struct omr_host_addresses found;

	return omr_socket_resolve(endpoint->host, endpoint->port, &found, err) &&
	       append_family(&found, AF_INET, endpoint->port, urls, err) &&
	       append_family(&found, AF_INET6, endpoint->port, urls, err) &&
	       (urls->count ||
		omr_fail(err, OMR_ERR_SYSTEM, "the host %s has no IP address", endpoint->host));
}
