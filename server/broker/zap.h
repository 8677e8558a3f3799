/* Authenticates clients: replies to libzmq's request at each CURVE handshake (ZAP, RFC 27). */
#ifndef OMR_SERVER_BROKER_ZAP_H
#define OMR_SERVER_BROKER_ZAP_H

#include "server/auth/authorized_keys.h"
#include "server/broker/options.h"

struct omr_broker;

struct omr_zap {
	void *socket;
	struct omr_authorized_keys keys;
	int key_reader;	  /* the reader's descriptor; -1 for a private server, whose key is fixed */
	uint64_t checked; /* the number of the key reader's last finished check */
	OMR_ARRAY(struct omr_zap_request) requests; /* waiting for a check, oldest first */
};

/* Loads the keys and starts authenticating. Call before the listener binds. Always close `zap`. */
bool omr_zap_open(struct omr_zap *zap, void *context, const struct omr_static_options *fixed,
		  struct omr_error *err);
void omr_zap_close(struct omr_zap *zap);

/*
 * Receives new requests, and replies to those for which the key file has since been checked. A
 * change thus applies to the very next client, unless the disk is slow: after a second, the keys in
 * memory decide. An accepted connection's User-Id is its key's text.
 */
void omr_zap_service(struct omr_broker *broker);

/* Finds a key's name among the keys in memory, or fails with the reason to give the client. */
bool omr_zap_look_up(const struct omr_zap *zap, const struct omr_key_text *key,
		     struct omr_client_name *name, struct omr_error *err);

#endif
