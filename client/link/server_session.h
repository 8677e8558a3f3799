/*
 * The link's session with one server, through as many connections as it takes.
 *
 * connection.c decides when to dial and when to give up; packets.c talks once a dial is open.
 */
#ifndef OMR_CLIENT_LINK_SERVER_SESSION_H
#define OMR_CLIENT_LINK_SERVER_SESSION_H

#include "client/link/connect.h"
#include "core/net/stream.h"

enum omr_server_session_state {
	OMR_SERVER_SESSION_STARTING,
	OMR_SERVER_SESSION_CONNECTED,
	OMR_SERVER_SESSION_RESUMING,
	OMR_SERVER_SESSION_LEAVING,
	OMR_SERVER_SESSION_ENDED,
};

enum omr_cache_mode {
	OMR_CACHE_AUTO,
	OMR_CACHE_ON,
	OMR_CACHE_OFF
};

/* What all of a link's connections have in common. */
struct omr_client_context {
	void *context;
	struct omr_key_pair keys;
	enum omr_cache_mode cache_mode;
};

struct omr_server_session {
	enum omr_server_session_state state;
	const struct omr_client_context *client;
	const struct omr_address *address;
	struct omr_endpoint_text name;
	uint64_t id, attempt_number;

	omr_url_list urls;
	struct omr_connect_attempt attempt;
	bool has_events; /* its monitor was readable */
	bool hello_sent; /* on this dial */
	bool lingers;	 /* closing must wait for its goodbye to leave */
	struct omr_transport transport;

	uint64_t lost_at;	/* since when the state has not been OMR_SERVER_SESSION_CONNECTED */
	uint64_t refused_since; /* or 0 */
	uint64_t retry_at;
	uint64_t written_before_goodbye;

	struct omr_arena arena, welcome_arena;
	Omr__Welcome *welcome;
	struct omr_stream *streams; /* NULL until it is attached */
};

/* How long the server keeps the session once the connection is lost. */
static inline uint64_t omr_server_session_resume_time(const struct omr_server_session *session)
{
	return omr_min(session->welcome->resume_milliseconds, UINT64_MAX / OMR_MILLISECOND) *
	       OMR_MILLISECOND;
}

/* The caller and the address must outlast the connection, which needs closing even on failure. */
bool omr_server_session_open(struct omr_server_session *session,
			     const struct omr_client_context *client,
			     const struct omr_address *address, uint64_t id, struct omr_error *err);
/* Gives it a channel, and a lane, for each device of its welcome. */
void omr_server_session_attach(struct omr_server_session *session, struct omr_stream *streams,
			       struct omr_channel *channels);

/*
 * Does what is due, and lowers `*timeout` to when more will be. Fails, with a message that names
 * the server, when the session is over.
 */
bool omr_server_session_service(struct omr_server_session *session, uint64_t *timeout,
				struct omr_error *err);

/*
 * Says goodbye. The connection then needs tending until the server has confirmed that, since a
 * server that misses a goodbye keeps the devices for a resumption.
 */
void omr_server_session_leave(struct omr_server_session *session);
/* Returns true for the moment that libzmq's thread takes to hand that goodbye to TCP. */
bool omr_server_session_is_flushing(const struct omr_server_session *session);
/* Ends it at once, with a goodbye that is not confirmed: the server has left, or makes no sense. */
void omr_server_session_abort(struct omr_server_session *session);
void omr_server_session_close(struct omr_server_session *session);

/* packets.c */
void omr_server_session_send_hello(struct omr_server_session *session);
/* Fails as omr_server_session_service() does. */
bool omr_server_session_receive(struct omr_server_session *session, struct omr_error *err);

/* news.c: what the user is told. */
void omr_diagnostics_post_loss(const struct omr_server_session *session, const char *what);
void omr_diagnostics_post_resumed(const struct omr_server_session *session);
/* Each of these fails. */
bool omr_diagnostics_fail_start(const struct omr_server_session *session, struct omr_error *err);
bool omr_diagnostics_fail_resume(const struct omr_server_session *session, const char *why,
				 struct omr_error *err);
/* Fails if whoever started the server has left word that it is gone. */
bool omr_diagnostics_check_stop_reason(const struct omr_server_session *session,
				       struct omr_error *err);
/* Whether such a one is still there and has left no word, and so vouches for the server. */
bool omr_diagnostics_owner_is_alive(const struct omr_server_session *session);

#endif
