/* The link's connection to one server, from the first TCP packet to the goodbye. */
#ifndef OMR_CLIENT_LINK_CONNECTION_H
#define OMR_CLIENT_LINK_CONNECTION_H

#include "client/common/servers.h"
#include "core/stream/lane.h"

enum omr_connection_state {
	OMR_DIALLING,
	OMR_SHAKING_HANDS,
	OMR_GREETING,
	OMR_CONNECTED,
	OMR_ENDED,
};

enum omr_cache_mode {
	OMR_CACHE_AUTO,
	OMR_CACHE_ON,
	OMR_CACHE_OFF
};

struct omr_connection {
	enum omr_connection_state state;
	const struct omr_address *address;
	const struct omr_key_pair *keys;
	enum omr_cache_mode cache_mode;
	struct omr_endpoint_text name;
	uint64_t deadline; /* of the state, until it is connected */

	void *context, *monitor;
	struct omr_peer peer;
	omr_url_list urls;
	size_t next_url;
	uint64_t dialled_at;

	struct omr_arena arena, welcome_arena;
	Omr__Welcome *welcome;
	struct omr_lane *lanes; /* NULL until it is attached */
};

/* The address and the keys must outlast the connection, which needs closing even on failure. */
bool omr_connection_open(struct omr_connection *connection, void *context,
			 const struct omr_address *address, const struct omr_key_pair *keys,
			 enum omr_cache_mode cache_mode, struct omr_error *err);
/* Gives it a channel, and a lane, for each device of its welcome. */
void omr_connection_attach(struct omr_connection *connection, struct omr_lane *lanes,
			   struct omr_channel *channels);
/* Says goodbye. Terminating the context then waits, briefly, for that to leave. */
void omr_connection_close(struct omr_connection *connection);

/* Each of these fails, with a message that names the server, when the connection is over. */
bool omr_connection_take_packets(struct omr_connection *connection, struct omr_error *err);
/* For when the monitor's descriptor is readable, or the deadline has come. */
bool omr_connection_take_events(struct omr_connection *connection, struct omr_error *err);

#endif
