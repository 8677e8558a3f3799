/* CURVE keys: their text form, and the file that holds a secret one. */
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

/* "omr1_" and unpadded base64url: one word that no shell or option parser treats specially. */
struct omr_key_text {
	char text[64];
};

struct omr_key_text omr_key_text(const struct omr_key *key);
bool omr_key_parse(const char *text, struct omr_key *key, struct omr_error *err);
bool omr_key_equal(const struct omr_key *a, const struct omr_key *b);

bool omr_key_pair_generate(struct omr_key_pair *pair, struct omr_error *err);
/* Reads FOLDER/key, which is made on first use. Refuses one that others can read. */
bool omr_key_pair_load(const char *directory, struct omr_key_pair *pair, struct omr_error *err);
/* From a file that must exist, and that its group may read, as Kubernetes hands out secrets. */
bool omr_key_pair_read_shared(const char *path, struct omr_key_pair *pair, struct omr_error *err);
void omr_key_pair_wipe(struct omr_key_pair *pair);

#endif
