/* The authorised keys: the clients that may use this server, as lines of `KEY NAME`. */
#ifndef OMR_SERVER_AUTH_AUTHORIZED_KEYS_H
#define OMR_SERVER_AUTH_AUTHORIZED_KEYS_H

#include "core/config/keys.h"
#include "core/util/array.h"

struct omr_client_name {
	char text[128]; /* empty if the key is not authorised */
};

struct omr_authorized_key {
	struct omr_key key;
	struct omr_client_name name;
};

/* What one reading of the file has found. */
struct omr_authorized_keys {
	OMR_ARRAY(struct omr_authorized_key) clients; /* from the lines that are right */
	enum {
		OMR_KEYS_COMPLETE,
		OMR_KEYS_ABSENT, /* the file is missing or has no bytes */
		OMR_KEYS_FAULTY, /* it is unreadable or exposed, or a line is wrong */
	} state;
	struct omr_error error; /* unless they are complete */
};

void omr_authorized_keys_read(const char *path, struct omr_authorized_keys *keys);
void omr_authorized_keys_free(struct omr_authorized_keys *keys);
struct omr_client_name omr_authorized_keys_name(const struct omr_authorized_keys *keys,
						const struct omr_key *key);
/* Fills an empty list, which the caller frees. */
bool omr_authorized_keys_list(const struct omr_authorized_keys *keys, omr_key_list *list,
			      struct omr_error *err);

/* Fails if the file is unreadable or any line is wrong. */
bool omr_authorized_keys_find(const char *path, const struct omr_key *key,
			      struct omr_client_name *name, struct omr_error *err);

/* A name may have several keys. Repeating an authorisation changes nothing. */
bool omr_authorized_keys_add(const char *path, const struct omr_key *key, const char *name,
			     struct omr_error *err);
/* Removes all of the name's keys. Fails even so if that is not enough to shut them out. */
bool omr_authorized_keys_remove(const char *path, const char *name, struct omr_error *err);

#endif
