/* Reads and edits the file of client keys that may use this server. Each line is `KEY NAME`. */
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

/* Holds the result of one read of the authorised keys file. */
struct omr_authorized_keys {
	OMR_ARRAY(struct omr_authorized_key) clients; /* from the valid lines */
	enum {
		OMR_KEYS_COMPLETE,
		OMR_KEYS_ABSENT, /* the file is missing or has no bytes */
		OMR_KEYS_FAULTY, /* the file is unreadable, world-writable or has a bad line */
	} state;
	struct omr_error error; /* what is wrong, unless the state is OMR_KEYS_COMPLETE */
};

void omr_authorized_keys_read(const char *path, struct omr_authorized_keys *keys);
void omr_authorized_keys_free(struct omr_authorized_keys *keys);
/* Returns the key's name, which is empty if the key is not authorised. */
struct omr_client_name omr_authorized_keys_name(const struct omr_authorized_keys *keys,
						const struct omr_key *key);
/* Copies the keys into the empty `list`, which the caller frees. */
bool omr_authorized_keys_list(const struct omr_authorized_keys *keys, omr_key_list *list,
			      struct omr_error *err);

/* Reads the file and looks up the key's name. Fails only if the file is OMR_KEYS_FAULTY. */
bool omr_authorized_keys_find(const char *path, const struct omr_key *key,
			      struct omr_client_name *name, struct omr_error *err);

/* Adds a key to the file. A name may have several keys; adding a pair again changes nothing. */
bool omr_authorized_keys_add(const char *path, const struct omr_key *key, const char *name,
			     struct omr_error *err);
/* Removes the name's keys. Then fails if the file is faulty, or another name has one of them. */
bool omr_authorized_keys_remove(const char *path, const char *name, struct omr_error *err);

#endif
