/*
 * The link's session with one server, which lasts through any number of connections.
 * server_session.c decides when to connect and when to give up, protocol.c handles the packets, and
 * diagnostics.c words the messages for the user.
 *
 *    State      On Welcome  When the connect attempt (connect.h) ends or stalls
 *    STARTING   CONNECTED   ENDED; but it retries a few drops, or while the server's tunnel runs
 *    CONNECTED  -           RESUMING; or ENDED if --resume-for is 0
 *    RESUMING   CONNECTED   retries; ENDED after --resume-for, or if the key or server is gone
 *    LEAVING    -           retries for --resume-for; ENDED if refused locally or unauthorised
 *
 * omr_server_session_leave() leads to LEAVING. A Goodbye or an invalid packet leads to ENDED.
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

/* What all the sessions of one link share. */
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
	uint64_t id, attempt_number; /* Hello.session and Hello.attempt */

	omr_url_list urls;
	struct omr_connect_attempt attempt;
	bool has_events; /* the attempt's monitor was readable at the last poll */
	bool hello_sent; /* in the current attempt */
	bool lingers;	 /* closing must wait for the Goodbye to be sent */
	struct omr_transport transport;

	uint64_t lost_at;	/* when the session began to start, resume or leave */
	uint64_t down_since;	/* while resuming: when the connection stopped working */
	uint64_t refused_since; /* when the current run of refused connections began, or 0 */
	uint64_t retry_at;
	uint64_t written_before_goodbye;

	struct omr_arena arena, welcome_arena;
	Omr__Welcome *welcome;
	struct omr_stream *streams; /* NULL until omr_server_session_attach() */
};

/* Returns the nanoseconds that the server keeps the session after its connection is lost. */
static inline uint64_t omr_server_session_resume_time(const struct omr_server_session *session)
{
	return omr_min(session->welcome->resume_milliseconds, UINT64_MAX / OMR_MILLISECOND) *
	       OMR_MILLISECOND;
}

/* Starts to connect. `client` and `address` must outlast the session. Close it even on failure. */
bool omr_server_session_open(struct omr_server_session *session,
			     const struct omr_client_context *client,
			     const struct omr_address *address, uint64_t id, struct omr_error *err);
/* Initialises a stream, on the matching channel, for each device in the server's Welcome. */
void omr_server_session_attach(struct omr_server_session *session, struct omr_stream *streams,
			       struct omr_channel *channels);

/*
 * Connects, pings or gives up as needed, and lowers `*timeout` to when it must be called again.
 * Fails, with a message that names the server, when the session is lost.
 */
bool omr_server_session_service(struct omr_server_session *session, uint64_t *timeout,
				struct omr_error *err);

/*
 * Sends Goodbye. Go on servicing the session until the server confirms it, because a server that
 * misses the Goodbye keeps the devices for a resumption.
 */
void omr_server_session_leave(struct omr_server_session *session);
/* Returns true for the short time that libzmq's thread takes to hand the Goodbye to TCP. */
bool omr_server_session_is_flushing(const struct omr_server_session *session);
/* Sends Goodbye and ends the session at once. Call it if the server left or broke the protocol. */
void omr_server_session_abort(struct omr_server_session *session);
void omr_server_session_close(struct omr_server_session *session);

/* Sends Hello on an attempt that has just opened. */
void omr_server_session_send_hello(struct omr_server_session *session);
/* Handles a bounded number of received packets. Fails as omr_server_session_service() does. */
bool omr_server_session_receive(struct omr_server_session *session, struct omr_error *err);

/* Posts a notice that the link is reconnecting. `what` completes "the connection to SERVER". */
void omr_diagnostics_post_loss(const struct omr_server_session *session, const char *what);
void omr_diagnostics_post_resumed(const struct omr_server_session *session);
/* Fails with the reason why the first connection failed, and the remedy. */
bool omr_diagnostics_fail_start(const struct omr_server_session *session, struct omr_error *err);
/* Fails with a message that the session could not be resumed, because of `why`. */
bool omr_diagnostics_fail_resume(const struct omr_server_session *session, const char *why,
				 struct omr_error *err);
/* Fails if the tunnel that started the server says why the server has stopped. */
bool omr_diagnostics_check_stop_reason(const struct omr_server_session *session,
				       struct omr_error *err);
/*
 * Gives the server's tunnel a few seconds to learn why the server is stopping. Slurm signals a
 * job's processes as it sends its own message, which is the better one but may come later.
 */
void omr_diagnostics_await_stop_reason(const struct omr_server_session *session);

#endif
