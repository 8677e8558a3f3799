#include "client/cluster/agent/routes.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/os/file.h"
#include "core/util/clock.h"

#define CONNECT_TIMEOUT (3 * OMR_SECOND)

enum {
	MAX_ATTEMPTS = 12, /* for one node, so that those of all nodes fit in 1,024 descriptors */
	MAX_OWN = 8,
};

/* One node's attempts to connect, in order of preference. */
struct attempts {
	struct omr_socket_address addresses[MAX_ATTEMPTS];
	struct pollfd *polled; /* an attempt that has ended has no descriptor */
	size_t count;
};

static void start_attempts(struct attempts *attempts, const char *host, uint16_t port)
{
	struct omr_host_addresses found;

	if (!*host || !omr_socket_resolve(host, port, &found, NULL))
		return;
	for (size_t i = 0; i < found.count && attempts->count < MAX_ATTEMPTS; i++) {
		attempts->addresses[attempts->count] = found.at[i];
		attempts->polled[attempts->count++].fd =
			omr_socket_connect(&found.at[i], SOCK_NONBLOCK, 0);
	}
}

static bool has_connected(int socket)
{
	int error = 0;

	return getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof(error)}) == 0 &&
	       !error;
}

/* Takes the results of a poll. Returns true while an attempt may still give a better route. */
static bool take_results(struct attempts *attempts, struct omr_route *route)
{
	bool pending = false, found = false;

	for (size_t i = 0; i < attempts->count; i++) {
		struct pollfd *polled = &attempts->polled[i];

		if (!found && polled->revents && has_connected(polled->fd)) {
			route->address = attempts->addresses[i];
			found = true;
		}
		if (found || polled->revents)
			omr_close(&polled->fd);
		pending |= polled->fd >= 0;
	}
	return pending;
}

static void find_all(struct omr_route *routes, struct attempts *attempts, struct pollfd *polled,
		     size_t count)
{
	for (size_t i = 0; i < count * MAX_ATTEMPTS; i++)
		polled[i] = (struct pollfd){-1, POLLOUT, 0};
	for (size_t i = 0; i < count; i++) {
		attempts[i].polled = &polled[i * MAX_ATTEMPTS];
		start_attempts(&attempts[i], routes[i].announced.host, routes[i].announced.port);
		for (char *rest = routes[i].others; rest;)
			start_attempts(&attempts[i], strsep(&rest, ","), routes[i].announced.port);
	}
	for (uint64_t end = omr_now() + CONNECT_TIMEOUT, now; (now = omr_now()) < end;) {
		bool pending = false;

		for (size_t i = 0; i < count; i++)
			pending |= take_results(&attempts[i], &routes[i]);
		if (!pending)
			break;
		poll(polled, count * MAX_ATTEMPTS, (int)((end - now) / OMR_MILLISECOND) + 1);
	}
	for (size_t i = 0; i < count * MAX_ATTEMPTS; i++)
		omr_close(&polled[i].fd);
}

bool omr_routes_find(struct omr_route *routes, size_t count, struct omr_error *err)
{
	struct attempts *attempts = calloc(count, sizeof(*attempts));
	struct pollfd *polled = calloc(count * MAX_ATTEMPTS, sizeof(*polled));
	bool ok = (attempts && polled) || omr_fail_memory(err);

	if (ok)
		find_all(routes, attempts, polled, count);
	free(attempts);
	free(polled);
	return ok;
}

struct omr_endpoint_text omr_route_text(const struct omr_route *route)
{
	struct omr_endpoint numeric = {.port = route->announced.port};

	if (!route->address.size ||
	    getnameinfo(&route->address.any, route->address.size, numeric.host,
			sizeof(numeric.host), NULL, 0, NI_NUMERICHOST))
		return (struct omr_endpoint_text){""};
	return omr_endpoint_text(&numeric);
}

/* Returns true for an IP address that means the same on another machine. */
static bool is_routable(const struct sockaddr *address)
{
	const struct in6_addr *v6 = &((const struct sockaddr_in6 *)address)->sin6_addr;

	if (address->sa_family == AF_INET)
		return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 !=
		       IN_LOOPBACKNET;
	return address->sa_family == AF_INET6 && !IN6_IS_ADDR_LOOPBACK(v6) &&
	       !IN6_IS_ADDR_LINKLOCAL(v6);
}

bool omr_routes_print_own(struct omr_error *err)
{
	char host[INET6_ADDRSTRLEN];
	struct ifaddrs *interfaces;
	unsigned printed = 0;

	if (getifaddrs(&interfaces))
		return omr_fail_errno(err, "cannot list this machine's addresses");
	for (struct ifaddrs *at = interfaces; at && printed < MAX_OWN; at = at->ifa_next)
		if (at->ifa_addr && (at->ifa_flags & IFF_UP) && is_routable(at->ifa_addr) &&
		    getnameinfo(at->ifa_addr, sizeof(struct sockaddr_in6), host, sizeof(host), NULL,
				0, NI_NUMERICHOST) == 0)
			printf("%s%s", printed++ ? "," : "", host);
	freeifaddrs(interfaces);
	return true;
}
