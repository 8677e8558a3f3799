#include "core/config/keys.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/config/table_file.h"
#include "core/os/file.h"

#define PUBLIC_PREFIX "omr1_"
#define SECRET_PREFIX "omr1secret_"
#define KEY_FILE "key"

static struct omr_key_text encode(const char *prefix, const struct omr_key *key)
{
	struct omr_key_text word;
	size_t used = (size_t)snprintf(word.text, sizeof(word.text), "%s", prefix);

	sodium_bin2base64(word.text + used, sizeof(word.text) - used, key->bytes,
			  sizeof(key->bytes), sodium_base64_VARIANT_URLSAFE_NO_PADDING);
	return word;
}

static bool decode(const char *prefix, const char *text, struct omr_key *key)
{
	size_t size;

	if (strncmp(text, prefix, strlen(prefix)) != 0)
		return false;
	text += strlen(prefix);
	/* libsodium 1.0.18 takes any byte beyond ASCII for an underscore. */
	for (const char *at = text; *at; at++)
		if (*at & 0x80)
			return false;
	return sodium_base642bin(key->bytes, sizeof(key->bytes), text, strlen(text), NULL, &size,
				 NULL, sodium_base64_VARIANT_URLSAFE_NO_PADDING) == 0 &&
	       size == sizeof(key->bytes);
}

struct omr_key_text omr_key_text(const struct omr_key *key)
{
	return encode(PUBLIC_PREFIX, key);
}

bool omr_key_parse(const char *text, struct omr_key *key, struct omr_error *err)
{
	static const char remedy[] = "`omp-remote key` and `omp-remoted key` print public keys";

	if (strncmp(text, SECRET_PREFIX, strlen(SECRET_PREFIX)) == 0)
		return omr_fail(err, OMR_ERR_INVALID, "that is a secret key, not to be shared; %s",
				remedy);
	if (!decode(PUBLIC_PREFIX, text, key))
		return omr_fail(err, OMR_ERR_INVALID,
				"'%.100s' is not a key, which is " PUBLIC_PREFIX
				" and 43 more characters; %s",
				text, remedy);
	return true;
}

bool omr_key_equal(const struct omr_key *a, const struct omr_key *b)
{
	return sodium_memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}

static bool start_sodium(struct omr_error *err)
{
	return sodium_init() >= 0 || omr_fail(err, OMR_ERR_SYSTEM, "libsodium cannot start");
}

bool omr_key_pair_generate(struct omr_key_pair *pair, struct omr_error *err)
{
	if (!start_sodium(err))
		return false;
	crypto_box_keypair(pair->public_key.bytes, pair->secret_key.bytes);
	return true;
}

static bool create(const char *directory, const char *path, struct omr_error *err)
{
	struct omr_key_text secret;
	struct omr_key_pair pair;
	char text[256];
	int lock;
	bool ok;

	if (!omr_key_pair_generate(&pair, err) || !omr_directory_lock(directory, &lock, err))
		return false;
	secret = encode(SECRET_PREFIX, &pair.secret_key);
	snprintf(text, sizeof(text), "# A secret omp-remote key. Its public half is\n# %s\n%s\n",
		 omr_key_text(&pair.public_key).text, secret.text);
	/* Another process may have created the key before this one took the lock. */
	ok = access(path, F_OK) == 0 || omr_file_replace(path, text, strlen(text), err);
	close(lock);
	sodium_memzero(text, sizeof(text));
	sodium_memzero(&secret, sizeof(secret));
	omr_key_pair_wipe(&pair);
	return ok;
}

static bool check_private(const char *path, mode_t forbidden, struct omr_error *err)
{
	struct stat status;

	if (stat(path, &status))
		return omr_fail_errno(err, "cannot read %s", path);
	if (status.st_mode & forbidden)
		return omr_fail(err, OMR_ERR_INVALID,
				"others can read the secret key %s; make it private with chmod 600",
				path);
	return true;
}

static bool read_pair(const char *path, mode_t forbidden, struct omr_key_pair *pair,
		      struct omr_error *err)
{
	struct omr_table_file file;
	bool ok;

	if (!start_sodium(err) || !check_private(path, forbidden, err) ||
	    !omr_table_file_read_path(&file, path, err))
		return false;
	ok = file.rows.count == 1 &&
	     decode(SECRET_PREFIX, file.rows.at[0].first, &pair->secret_key);
	if (ok)
		crypto_scalarmult_base(pair->public_key.bytes, pair->secret_key.bytes);
	else
		omr_error_set(err, OMR_ERR_INVALID,
			      "%s does not hold one secret key; restore it, or move it away to get "
			      "a new key",
			      path);
	if (file.size) {
		sodium_memzero(file.original, file.size);
		sodium_memzero(file.fields, file.size);
	}
	omr_table_file_free(&file);
	return ok;
}

bool omr_key_pair_load(const char *directory, struct omr_key_pair *pair, struct omr_error *err)
{
	struct omr_path path;

	return omr_path_format(&path, err, "%s/" KEY_FILE, directory) &&
	       (access(path.text, F_OK) == 0 || create(directory, path.text, err)) &&
	       read_pair(path.text, S_IRWXG | S_IRWXO, pair, err);
}

bool omr_key_pair_read_shared(const char *path, struct omr_key_pair *pair, struct omr_error *err)
{
	return read_pair(path, S_IWGRP | S_IRWXO, pair, err);
}

void omr_key_pair_wipe(struct omr_key_pair *pair)
{
	sodium_memzero(pair, sizeof(*pair));
}
