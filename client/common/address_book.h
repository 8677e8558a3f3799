/* The user's configuration: the key pair, and the server names that `omp-remote add` saves. */
#ifndef OMR_CLIENT_COMMON_ADDRESS_BOOK_H
#define OMR_CLIENT_COMMON_ADDRESS_BOOK_H

#include "core/config/endpoint.h"
#include "core/config/keys.h"

struct omr_address {
	struct omr_key key;
	struct omr_endpoint endpoint;
	struct omr_endpoint_text name; /* for messages: the label, or else HOST:PORT */
	uint64_t tunnel;	       /* the id of the tunnel that started the server, or 0 */
};

typedef OMR_ARRAY(struct omr_address) omr_address_list;

/* Loads this user's key pair, and creates it on first use. */
bool omr_user_keys(struct omr_key_pair *keys, struct omr_error *err);

/*
 * Appends the servers of "ADDRESS[,...]", where each is SERVERKEY@HOST[:PORT][/LABEL] or a saved
 * name. An empty list stands for the first saved server, if there is one.
 */
bool omr_address_book_resolve(const char *list, omr_address_list *addresses, struct omr_error *err);

/* Saves an address under a name. Fails if the name already has a different address. */
bool omr_address_book_save(const char *name, const char *address, struct omr_error *err);

#endif
