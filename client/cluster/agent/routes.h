/*
 * Finds how the login host reaches each node. A node's own name may be unknown there, or lead to a
 * network that a firewall closes, so every address that the node has is tried too.
 */
#ifndef OMR_CLIENT_CLUSTER_AGENT_ROUTES_H
#define OMR_CLIENT_CLUSTER_AGENT_ROUTES_H

#include "core/config/endpoint.h"
#include "core/os/socket.h"

struct omr_route {
	struct omr_endpoint announced;	   /* as the server printed it */
	char others[512];		   /* the node's numeric addresses, separated by commas */
	struct omr_socket_address address; /* the one to use; its size is 0 if none answers */
};

/* Sets each route's `address`, preferring the announced one. All share one short timeout. */
bool omr_routes_find(struct omr_route *routes, size_t count, struct omr_error *err);
/* Returns the route's address as HOST:PORT with a numeric host, or "" if it has none. */
struct omr_endpoint_text omr_route_text(const struct omr_route *route);

/* On a node: prints the addresses by which another machine may reach it, as `others` has them. */
bool omr_routes_print_own(struct omr_error *err);

#endif
