/* Converts CURVE keys to and from text, and keeps a secret key in a file. */
#ifndef OMR_CORE_CONFIG_KEYS_H
#define OMR_CORE_CONFIG_KEYS_H

#include <stdint.h>

#include "core/util/array.h"

struct omr_key {
	uint8_t bytes[32];
};

typedef OMR_ARRAY(struct omr_key) omr_key_list;

struct omr_key_pair {
	struct omr_key public_key, secret_key;
};

/* Holds "omr1_" and unpadded base64url, a word that no shell or option parser treats specially. */
struct omr_key_text {
	char text[64];
};

struct omr_key_text omr_key_text(const struct omr_key *key);
bool omr_key_parse(const char *text, struct omr_key *key, struct omr_error *err);
bool omr_key_equal(const struct omr_key *a, const struct omr_key *b);

bool omr_key_pair_generate(struct omr_key_pair *pair, struct omr_error *err);
/* Reads the file `key` in the directory, creating it on first use. Fails if others can read it. */
bool omr_key_pair_load(const char *directory, struct omr_key_pair *pair, struct omr_error *err);
/* Reads an existing key file. Its group may read it, since Kubernetes mounts secrets that way. */
bool omr_key_pair_read_shared(const char *path, struct omr_key_pair *pair, struct omr_error *err);
void omr_key_pair_wipe(struct omr_key_pair *pair);

#endif
