/* The authorised keys: the clients that may use this server, as lines of `KEY NAME`. */
#ifndef OMR_SERVER_BROKER_AUTHORIZED_H
#define OMR_SERVER_BROKER_AUTHORIZED_H

#include "core/keys.h"

struct omr_client_name {
	char text[128]; /* empty if the key is not authorised */
};

/* Fails if the file is unreadable or any line is wrong. */
bool omr_authorized_find(const char *path, const struct omr_key *key, struct omr_client_name *name,
			 struct omr_error *err);

/* A name may have several keys. Repeating an authorisation changes nothing. */
bool omr_authorized_add(const char *path, const struct omr_key *key, const char *name,
			struct omr_error *err);
/* Removes all of the name's keys. Fails even so if that is not enough to shut them out. */
bool omr_authorized_remove(const char *path, const char *name, struct omr_error *err);

#endif
