#include "client/common/address_book.h"

#include <stdio.h>
#include <string.h>

#include "client/common/tunnel_status.h"
#include "core/config/table_file.h"
#include "core/util/text.h"
#include "core/util/units.h"

#define FILE_NAME "servers"

static bool find_directory(struct omr_path *directory, struct omr_error *err)
{
	return omr_path_xdg("XDG_CONFIG_HOME", ".config", directory, err);
}

bool omr_user_keys(struct omr_key_pair *keys, struct omr_error *err)
{
	struct omr_path directory;

	return find_directory(&directory, err) && omr_key_pair_load(directory.text, keys, err);
}

static bool check_name(const char *name, struct omr_error *err)
{
	bool ok = name[0] && name[0] != '-' && name[0] != '#' && strlen(name) < 256;

	for (const char *at = name; ok && *at; at++)
		ok = (unsigned char)*at > ' ' && !strchr("@,\x7f", *at);
	return ok || omr_fail(err, OMR_ERR_INVALID,
			      "'%.300s' cannot name a server; use one word without @ or a comma, "
			      "such as gpu1",
			      name);
}

/* Parses HOST[:PORT][/LABEL][?tunnel=ID]. */
static bool parse_host(const char *text, struct omr_address *address, struct omr_error *err)
{
	struct omr_text copy = omr_text_format("%s", text);
	char *label = copy.text, *suffix = strstr(copy.text, OMR_TUNNEL_SUFFIX);

	address->tunnel = 0;
	if (suffix &&
	    omr_parse_number(suffix + strlen(OMR_TUNNEL_SUFFIX), UINT64_MAX, &address->tunnel))
		*suffix = '\0';
	if (!omr_endpoint_parse(strsep(&label, "/"), &address->endpoint, err) ||
	    (label && !check_name(label, err)))
		return false;
	address->name = omr_endpoint_text(&address->endpoint);
	if (label)
		snprintf(address->name.text, sizeof(address->name.text), "%s", label);
	return true;
}

static bool parse_address(const char *text, struct omr_address *address, struct omr_error *err)
{
	const char *at = strchr(text, '@');
	char key[128];

	if (!at)
		return omr_fail(err, OMR_ERR_INVALID,
				"'%.300s' is not an address, which is SERVERKEY@HOST[:PORT] as "
				"`omp-remoted serve` prints it",
				text);
	snprintf(key, sizeof(key), "%.*s", (int)(at - text), text);
	if (!omr_key_parse(key, &address->key, err) || !parse_host(at + 1, address, err))
		return false;
	return address->endpoint.port ||
	       omr_fail(err, OMR_ERR_INVALID,
			"no server listens on port 0; use the one that it printed");
}

/* Validates every row, and finds the one called `name`, or the first if `name` is NULL. */
static bool search(const struct omr_table_file *file, const char *name,
		   const struct omr_row **found, struct omr_error *err)
{
	*found = NULL;
	for (size_t i = 0; i < file->rows.count; i++) {
		const struct omr_row *row = &file->rows.at[i];
		struct omr_address address;

		if (!check_name(row->first, err) || !parse_address(row->second, &address, err))
			return omr_table_file_add_context(file, row, err);
		if (name && *found && strcmp(row->first, name) == 0) {
			omr_error_set(err, OMR_ERR_INVALID, "'%s' is on line %u too; remove one",
				      name, (*found)->line);
			return omr_table_file_add_context(file, row, err);
		}
		if (!*found && (!name || strcmp(row->first, name) == 0))
			*found = row;
	}
	return true;
}

static bool fail_unknown(const struct omr_table_file *file, const char *name, struct omr_error *err)
{
	omr_error_set(err, OMR_ERR_INVALID,
		      "'%s' is neither SERVERKEY@HOST[:PORT] nor a saved name", name);
	for (size_t i = 0; i < file->rows.count; i++)
		if (omr_text_resembles(name, file->rows.at[i].first)) {
			omr_error_append(err, "; did you mean %s?", file->rows.at[i].first);
			return false;
		}
	omr_error_append(err, "; save it with `omp-remote add NAME ADDRESS`");
	return false;
}

static bool append_address(const char *text, omr_address_list *addresses, struct omr_error *err)
{
	struct omr_address address;

	return parse_address(text, &address, err) && omr_array_push(addresses, address, err);
}

static bool append_saved(const char *name, omr_address_list *addresses, struct omr_error *err)
{
	const struct omr_row *row;
	struct omr_table_file file;
	struct omr_path directory;
	bool ok;

	if (!find_directory(&directory, err) ||
	    !omr_table_file_read(&file, directory.text, FILE_NAME, err))
		return false;
	ok = search(&file, name, &row, err) && (row ? append_address(row->second, addresses, err)
						    : !name || fail_unknown(&file, name, err));
	omr_table_file_free(&file);
	return ok;
}

bool omr_address_book_resolve(const char *list, omr_address_list *addresses, struct omr_error *err)
{
	static const char separators[] = ", \t\r\n";

	list += strspn(list, separators);
	if (!*list)
		return append_saved(NULL, addresses, err);
	while (*list) {
		size_t length = strcspn(list, separators);
		char word[512];

		snprintf(word, sizeof(word), "%.*s", (int)length, list);
		if (!(strchr(word, '@') ? append_address : append_saved)(word, addresses, err))
			return false;
		list += length + strspn(list + length, separators);
	}
	return true;
}

static bool save(const struct omr_table_file *file, const char *name, const char *address,
		 struct omr_error *err)
{
	const struct omr_row *row;

	if (!search(file, name, &row, err))
		return false;
	if (!row)
		return omr_table_file_append(file, name, address, err);
	if (strcmp(row->second, address) == 0)
		return true;
	omr_error_set(err, OMR_ERR_INVALID,
		      "'%s' is already %s; choose another name, or edit this line", name,
		      row->second);
	return omr_table_file_add_context(file, row, err);
}

bool omr_address_book_save(const char *name, const char *address, struct omr_error *err)
{
	struct omr_address parsed;
	struct omr_table_file file;
	struct omr_path directory;
	bool ok;

	if (!check_name(name, err) || !parse_address(address, &parsed, err) ||
	    !find_directory(&directory, err) ||
	    !omr_table_file_edit(&file, directory.text, FILE_NAME, err))
		return false;
	ok = save(&file, name, address, err);
	omr_table_file_free(&file);
	return ok;
}
