#include "server/auth/authorized_keys.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/config/table_file.h"

static bool check_name(const char *name, struct omr_error *err)
{
	size_t length = strlen(name);
	bool ok = length && length < sizeof(struct omr_client_name) && name[0] != '#';

	for (size_t i = 0; ok && i < length; i++)
		ok = (unsigned char)name[i] > ' ' && name[i] != 0x7f;
	return ok ||
	       omr_fail(err, OMR_ERR_INVALID,
			"'%.200s' cannot name a key; use one word, such as alice@laptop", name);
}

static bool parse_row(struct omr_authorized_keys *keys, const struct omr_row *row,
		      struct omr_error *err)
{
	struct omr_authorized_key client;

	snprintf(client.name.text, sizeof(client.name.text), "%s", row->second);
	return omr_key_parse(row->first, &client.key, err) && check_name(row->second, err) &&
	       omr_array_push(&keys->clients, client, err);
}

static void parse_rows(struct omr_authorized_keys *keys, const struct omr_table_file *file)
{
	struct omr_error err;

	*keys = (struct omr_authorized_keys){.state = file->size ? OMR_KEYS_COMPLETE
								 : OMR_KEYS_ABSENT};
	if (!file->size)
		omr_error_set(&keys->error, OMR_ERR_INVALID, "%s is %s", file->path.text,
			      file->original ? "empty" : "missing");
	for (size_t i = 0; i < file->rows.count; i++)
		if (!parse_row(keys, &file->rows.at[i], &err) && keys->state == OMR_KEYS_COMPLETE) {
			omr_table_file_add_context(file, &file->rows.at[i], &err);
			keys->state = OMR_KEYS_FAULTY;
			keys->error = err;
		}
}

static bool check_protected(const char *path, struct omr_error *err)
{
	struct stat status;

	return stat(path, &status) || !(status.st_mode & S_IWOTH) ||
	       omr_fail(err, OMR_ERR_INVALID,
			"anyone can add a key to %s; protect it with chmod 600", path);
}

void omr_authorized_keys_read(const char *path, struct omr_authorized_keys *keys)
{
	struct omr_table_file file;

	*keys = (struct omr_authorized_keys){.state = OMR_KEYS_FAULTY};
	if (check_protected(path, &keys->error) &&
	    omr_table_file_read_path(&file, path, &keys->error)) {
		parse_rows(keys, &file);
		omr_table_file_free(&file);
	}
}

void omr_authorized_keys_free(struct omr_authorized_keys *keys)
{
	free(keys->clients.at);
	*keys = (struct omr_authorized_keys){.state = OMR_KEYS_ABSENT};
}

struct omr_client_name omr_authorized_keys_name(const struct omr_authorized_keys *keys,
						const struct omr_key *key)
{
	for (size_t i = keys->clients.count; i-- > 0;)
		if (omr_key_equal(&keys->clients.at[i].key, key))
			return keys->clients.at[i].name;
	return (struct omr_client_name){""};
}

bool omr_authorized_keys_list(const struct omr_authorized_keys *keys, omr_key_list *list,
			      struct omr_error *err)
{
	if (!omr_array_reserve(list, keys->clients.count, err))
		return false;
	for (; list->count < keys->clients.count; list->count++)
		list->at[list->count] = keys->clients.at[list->count].key;
	return true;
}

/* Looks up the key's name, and frees `keys`. Fails if they are faulty. */
static bool find_and_free(struct omr_authorized_keys *keys, const struct omr_key *key,
			  struct omr_client_name *name, struct omr_error *err)
{
	bool ok = keys->state != OMR_KEYS_FAULTY;

	if (ok)
		*name = omr_authorized_keys_name(keys, key);
	else
		*err = keys->error;
	omr_authorized_keys_free(keys);
	return ok;
}

bool omr_authorized_keys_find(const char *path, const struct omr_key *key,
			      struct omr_client_name *name, struct omr_error *err)
{
	struct omr_authorized_keys keys;

	omr_authorized_keys_read(path, &keys);
	return find_and_free(&keys, key, name, err);
}

static bool add(const struct omr_table_file *file, const struct omr_key *key, const char *name,
		struct omr_error *err)
{
	struct omr_client_name known;
	struct omr_authorized_keys keys;

	parse_rows(&keys, file);
	if (!find_and_free(&keys, key, &known, err))
		return false;
	if (!known.text[0])
		return omr_table_file_append(file, omr_key_text(key).text, name, err);
	return strcmp(known.text, name) == 0 ||
	       omr_fail(err, OMR_ERR_INVALID,
			"that key is already authorised as '%s'; revoke that name first",
			known.text);
}

bool omr_authorized_keys_add(const char *path, const struct omr_key *key, const char *name,
			     struct omr_error *err)
{
	struct omr_table_file file;
	bool ok;

	if (!check_name(name, err) || !omr_table_file_edit_path(&file, path, err))
		return false;
	ok = add(&file, key, name, err);
	omr_table_file_free(&file);
	return ok;
}

/* Rereads the file as the server will, and fails unless the removed key is really revoked. */
static bool check_revoked(const char *path, const struct omr_row *removed, struct omr_error *err)
{
	struct omr_client_name other;
	struct omr_key key;

	if (!omr_key_parse(removed->first, &key, err))
		return true;
	if (!omr_authorized_keys_find(path, &key, &other, err)) {
		omr_error_append(
			err, "\n'%.200s' is removed, but its sessions go on until that is mended.",
			removed->second);
		return false;
	}
	return !other.text[0] ||
	       omr_fail(
		       err, OMR_ERR_INVALID,
		       "'%.200s' is removed, but a key of theirs is still authorised as '%s'; revoke that name too",
		       removed->second, other.text);
}

bool omr_authorized_keys_remove(const char *path, const char *name, struct omr_error *err)
{
	struct omr_table_file file;
	bool listed = false, ok;

	if (!omr_table_file_edit_path(&file, path, err))
		return false;
	for (size_t i = 0; i < file.rows.count; i++)
		listed = listed || strcmp(file.rows.at[i].second, name) == 0;
	ok = listed ? omr_table_file_remove(&file, name, err)
		    : omr_fail(err, OMR_ERR_INVALID,
			       "no key is named '%.200s'; the names are in %s", name,
			       file.path.text);
	for (size_t i = 0; ok && i < file.rows.count; i++)
		if (strcmp(file.rows.at[i].second, name) == 0)
			ok = check_revoked(path, &file.rows.at[i], err);
	omr_table_file_free(&file);
	return ok;
}
