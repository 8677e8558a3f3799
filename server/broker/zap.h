/* Who gets in: the answers to libzmq's question at each CURVE handshake (ZAP, RFC 27). */
#ifndef OMR_SERVER_BROKER_ZAP_H
#define OMR_SERVER_BROKER_ZAP_H

#include "server/auth/authorized_keys.h"
#include "server/broker/options.h"

struct omr_broker;

struct omr_zap {
	void *socket;
	struct omr_authorized_keys keys;
	int key_reader;	  /* its descriptor; -1 for a private server, whose one key never changes */
	uint64_t checked; /* the number of the reader's last check */
	OMR_ARRAY(struct omr_zap_request) requests; /* that wait for a check, oldest first */
};

/* This must precede the binding of the server's socket. It needs closing even on failure. */
bool omr_zap_open(struct omr_zap *zap, void *context, const struct omr_static_options *fixed,
		  struct omr_error *err);
void omr_zap_close(struct omr_zap *zap);

/*
 * Takes new questions, and answers those for which the file has since been checked. So a change
 * applies to the very next client, unless the disk is slow: after a second, the keys in memory
 * decide. An admitted connection's User-Id is its key's text.
 */
void omr_zap_service(struct omr_broker *broker);

/* Looks in memory only. Fails, with the reason for the client, if the key is not there. */
bool omr_zap_look_up(const struct omr_zap *zap, const struct omr_key_text *key,
		     struct omr_client_name *name, struct omr_error *err);

#endif
