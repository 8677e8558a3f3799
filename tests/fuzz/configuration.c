/*
 * All that people type or edit. The first byte chooses the reader. The rest is words, each ended
 * by a NUL, and then the text of whichever file is read. No real file is touched.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/cli/commands.h"
#include "client/common/address_book.h"
#include "client/runtime/settings/settings.h"
#include "core/util/text.h"
#include "core/util/units.h"
#include "server/auth/authorized_keys.h"
#include "server/broker/options.h"
#include "tests/fuzz/disk.h"

enum {
	MOST_WORDS = 40
};

static bool read_serve_options(struct omr_arguments *arguments, struct omr_error *err)
{
	static struct omr_broker_options options, again;
	struct omr_allow_rule rule = {0};
	bool accepted = omr_broker_options_read(arguments, &options, err);

	while (accepted &&
	       omr_allow_rule_next(&options.reloadable.policy, "cuda", OMR_ALLOW_READ, &rule))
		CHECK(rule.value[0] == '/');
	if (!accepted || !options.config.text[0])
		return accepted;

	fuzz_disk_mistreat();
	CHECK(omr_broker_options_read(arguments, &again, err));
	CHECK(!omr_options_needing_restart(omr_serve_options, &options, &again));
	CHECK(strcmp(options.reloadable.policy.allow_rules, again.reloadable.policy.allow_rules) ==
		      0 &&
	      options.reloadable.resume_time == again.reloadable.resume_time);
	return true;
}

/* What is quoted for a shell splits into the same words again. */
static bool read_cluster_options(struct omr_arguments *arguments, struct omr_error *err)
{
	const struct omr_cluster_options *options = arguments->options;
	omr_argv words = {0}, again = {0};
	char *line;

	if (!omr_cluster_options_check(arguments, err))
		return false;
	CHECK(omr_cluster_options_pass(arguments, &words, err));
	CHECK(!options->slurm || omr_argv_split(&words, options->slurm, err));
	CHECK((line = omr_argv_quote(&words, err)) && omr_argv_split(&again, line, err));
	CHECK(again.count == words.count);
	for (size_t i = 0; i < words.count; i++)
		CHECK(strcmp(words.at[i], again.at[i]) == 0);
	omr_argv_free(&words);
	omr_argv_free(&again);
	free(line);
	return true;
}

static void read_command_line(char **words)
{
	static const struct omr_option cluster_options[] = {
		OMR_CLUSTER_OPTIONS, OMR_JSON_OPTION, {0}};
	static const struct omr_command serve = {
		"serve", .summary = "", .options = omr_serve_options, .run = read_serve_options};
	static const struct omr_command run = {"run",
					       "PROGRAM",
					       1,
					       .wraps_program = true,
					       .summary = "",
					       .options = cluster_options,
					       .run = read_cluster_options};
	static const struct omr_command *const commands[] = {&serve, &run, NULL};
	union {
		struct omr_broker_options server;
		struct omr_cli_options client;
	} options = {0};
	const struct omr_program program = {"program", "", commands, .options = &options};

	if (omr_program_run(&program, words))
		fuzz_refused("the command failed");
}

/* Adding a key and removing it again changes nothing for any other. */
static void read_authorized_keys(char **words)
{
	struct omr_client_name before, name;
	struct omr_key key, other = {0};
	struct omr_error err;

	if (!words[1] || !omr_key_parse(words[0], &key, &err))
		return;
	CHECK(strcmp(omr_key_text(&key).text, words[0]) == 0);
	if (!omr_authorized_keys_find("/keys", &other, &before, &err) ||
	    !omr_authorized_keys_add("/keys", &key, words[1], &err)) {
		fuzz_refused(err.text);
		return;
	}
	fuzz_disk_mistreat();
	CHECK(omr_authorized_keys_find("/keys", &key, &name, &err) &&
	      strcmp(name.text, words[1]) == 0);
	CHECK(omr_authorized_keys_remove("/keys", words[1], &err) ||
	      strstr(err.text, "is still authorised"));
	CHECK(omr_authorized_keys_find("/keys", &key, &name, &err) &&
	      strcmp(name.text, words[1]) != 0);
	CHECK(omr_authorized_keys_find("/keys", &other, &name, &err));
	CHECK(strcmp(name.text, before.text) == 0 || strcmp(before.text, words[1]) == 0);
}

static bool same_address(const struct omr_address *a, const struct omr_address *b)
{
	return omr_key_equal(&a->key, &b->key) && a->endpoint.port == b->endpoint.port &&
	       strcmp(a->endpoint.host, b->endpoint.host) == 0;
}

static void find_servers(char **words)
{
	omr_address_list found = {0};
	struct omr_error err;

	if (!omr_address_book_resolve(words[0], &found, &err))
		fuzz_refused(err.text);
	for (size_t i = 0; i < found.count; i++) {
		struct omr_address again = found.at[i];

		CHECK(omr_endpoint_parse(omr_endpoint_text(&again.endpoint).text, &again.endpoint,
					 &err));
		CHECK(same_address(&again, &found.at[i]));
	}
	free(found.at);
}

/* A name that has been saved stands for a server, and spoils no other. */
static void save_server(char **words)
{
	omr_address_list found = {0};
	struct omr_error err;

	if (!words[1])
		return;
	if (!omr_address_book_save(words[0], words[1], &err)) {
		fuzz_refused(err.text);
		return;
	}
	fuzz_disk_mistreat();
	CHECK(omr_address_book_resolve(words[0], &found, &err) && found.count == 1);
	CHECK(omr_address_book_save(words[0], words[1], &err));
	free(found.at);
}

static void read_secret_key(char **words)
{
	struct omr_key_pair pair;
	struct omr_error err;

	(void)words;
	if (!omr_key_pair_read_shared("/key", &pair, &err))
		fuzz_refused(err.text);
}

static void read_environment(char **words)
{
	struct omr_client_settings settings;
	char **real = environ;
	struct omr_error err;
	bool ok;

	environ = words;
	ok = omr_settings_read(&settings, &err);
	environ = real;
	if (!ok)
		fuzz_refused(err.text);
}

/* No byte of a peer's text can steer a terminal. */
static void read_text(char **words)
{
	char escaped[64];
	uint64_t number, size;

	omr_text_escape(escaped, 1 + strlen(words[0]) % sizeof(escaped), words[0],
			strlen(words[0]));
	for (const char *at = escaped; *at; at++)
		CHECK((unsigned char)*at >= ' ' || *at == '\t');
	if (omr_parse_number(words[0], UINT64_MAX, &number))
		CHECK(number == strtoull(words[0], NULL, 10) && omr_parse_size(words[0], &size) &&
		      size == number);
	if (words[1])
		omr_text_resembles(words[0], words[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static void (*const readers[])(char **) = {
		read_command_line, read_authorized_keys, find_servers, save_server,
		read_secret_key,   read_environment,	 read_text};
	char *words[MOST_WORDS + 1] = {0}, *owned[MOST_WORDS];
	size_t count = 0;

	if (size == 0)
		return 0;
	for (size_t at = 1; at <= size && count < MOST_WORDS; at += strlen(owned[count++]) + 1)
		CHECK(words[count] = owned[count] = strndup((const char *)data + at, size - at));
	fuzz_disk_holds(owned[count - 1]);
	if (count > 1)
		words[count - 1] = NULL;
	readers[data[0] % OMR_LENGTH(readers)](words);
	while (count)
		free(owned[--count]);
	return 0;
}
