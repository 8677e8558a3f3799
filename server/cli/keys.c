#include "server/cli/keys.h"

#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/util/clock.h"
#include "server/admin/control_socket.h"
#include "server/auth/authorized_keys.h"
#include "server/cache/purge.h"

#define CHECK_TIMEOUT (10 * OMR_SECOND)
#define CHECK_INTERVAL (2 * OMR_MILLISECOND)

bool omr_cli_load_server_key(const struct omr_static_options *fixed, struct omr_key_pair *keys,
			     struct omr_error *err)
{
	if (fixed->key_file.text[0])
		return omr_key_pair_read_shared(fixed->key_file.text, keys, err);
	return fixed->state.text[0] ? omr_key_pair_load(fixed->state.text, keys, err)
				    : omr_key_pair_generate(keys, err);
}

/*
 * Switches from root to the owner of `dir`. Otherwise the server could not read what root writes
 * there, and the server's user could redirect root's writes to any file, with symbolic links.
 */
static bool become_owner_of(const char *dir, struct omr_error *err)
{
	struct stat status;

	if (geteuid() != 0 || stat(dir, &status) || status.st_uid == 0)
		return true;
	return (setgroups(0, NULL) == 0 && setgid(status.st_gid) == 0 &&
		setuid(status.st_uid) == 0) ||
	       omr_fail_errno(err, "cannot become the owner of %s", dir);
}

static bool print_key(struct omr_arguments *arguments, struct omr_error *err)
{
	const struct omr_broker_options *options = arguments->options;
	struct omr_key_pair keys;

	if ((!options->fixed.key_file.text[0] &&
	     !become_owner_of(options->fixed.state.text, err)) ||
	    !omr_cli_load_server_key(&options->fixed, &keys, err))
		return false;
	puts(omr_key_text(&keys.public_key).text);
	omr_key_pair_wipe(&keys);
	return true;
}

static bool prepare_to_edit(const struct omr_static_options *fixed, struct omr_error *err)
{
	return become_owner_of(omr_path_directory(fixed->authorized_keys.text).text, err);
}

static json_t *send_request(const struct omr_static_options *fixed, const char *what,
			    struct omr_error *err)
{
	return omr_control_request(fixed->state.text, json_pack("{ss}", "do", what), err);
}

static bool wait_for_check(const struct omr_static_options *fixed, json_int_t check,
			   struct omr_error *err)
{
	const struct timespec pause = omr_timespec(CHECK_INTERVAL);

	for (uint64_t end = omr_now() + CHECK_TIMEOUT; omr_now() < end; nanosleep(&pause, NULL)) {
		json_t *request = json_pack("{ss sI}", "do", "outcome", "check", check);
		json_t *reply = omr_control_request(fixed->state.text, request, err);
		bool pending = json_is_true(json_object_get(reply, "pending")), ok = reply;

		json_decref(reply);
		if (!pending)
			return ok;
	}
	return omr_fail(err, OMR_ERR_SYSTEM, "its disk does not answer");
}

/* Makes the running server act on the changed key file. Fails if the server says it cannot. */
static bool notify_server(const struct omr_static_options *fixed, const char *what,
			  struct omr_error *err)
{
	json_t *reply = send_request(fixed, what, err);
	json_int_t check = json_integer_value(json_object_get(reply, "check"));

	json_decref(reply);
	/* A server that cannot be reached notices the change by itself, a moment later. */
	if (!check || wait_for_check(fixed, check, err))
		return true;
	omr_error_prepend(err, "%s is changed, but the running server cannot act on it: ",
			  fixed->authorized_keys.text);
	return false;
}

/* Gives a key file that root has just made to the server's user, who needs to read it. */
static bool chown_to_server_user(const struct omr_static_options *fixed, struct omr_error *err)
{
	struct stat state;

	return geteuid() != 0 || stat(fixed->state.text, &state) || state.st_uid == 0 ||
	       lchown(fixed->authorized_keys.text, state.st_uid, state.st_gid) == 0 ||
	       omr_fail_errno(err, "cannot give %s to the owner of %s", fixed->authorized_keys.text,
			      fixed->state.text);
}

static bool authorize(struct omr_arguments *arguments, struct omr_error *err)
{
	const struct omr_broker_options *options = arguments->options;
	const char *path = options->fixed.authorized_keys.text;
	struct omr_key key;
	bool existed;

	if (!prepare_to_edit(&options->fixed, err))
		return false;
	existed = access(path, F_OK) == 0;
	return omr_key_parse(arguments->operands[0], &key, err) &&
	       omr_authorized_keys_add(path, &key, arguments->operands[1], err) &&
	       (existed || chown_to_server_user(&options->fixed, err)) &&
	       notify_server(&options->fixed, "check", err);
}

/* Deletes revoked keys' data from the cache. A server does so too, but perhaps none is running. */
static bool purge_cache(const struct omr_static_options *fixed, struct omr_error *err)
{
	struct omr_authorized_keys keys;
	omr_key_list kept = {0};
	bool ok;

	omr_authorized_keys_read(fixed->authorized_keys.text, &keys);
	*err = keys.error;
	ok = keys.state == OMR_KEYS_COMPLETE && omr_authorized_keys_list(&keys, &kept, err) &&
	     become_owner_of(fixed->cache.text, err) && omr_purge(fixed->cache.text, &kept, err);
	if (!ok)
		omr_error_prepend(err, "the key is revoked, but its data is still in the cache: ");
	omr_authorized_keys_free(&keys);
	free(kept.at);
	return ok;
}

static bool revoke_name(struct omr_arguments *arguments, struct omr_error *err)
{
	const struct omr_broker_options *options = arguments->options;

	return prepare_to_edit(&options->fixed, err) &&
	       omr_authorized_keys_remove(options->fixed.authorized_keys.text,
					  arguments->operands[0], err) &&
	       notify_server(&options->fixed, "revoke", err) && purge_cache(&options->fixed, err);
}

static bool check_health(struct omr_arguments *arguments, struct omr_error *err)
{
	const struct omr_broker_options *options = arguments->options;
	json_t *reply;
	bool stopping;

	if (!(reply = send_request(&options->fixed, "health", err)))
		return false;
	stopping = json_is_true(json_object_get(reply, "stopping"));
	json_decref(reply);
	puts(stopping ? "stopping" : "ok");
	return true;
}

const struct omr_command omr_key_command = {
	.name = "key",
	.summary = "Print the server's public key, which is made on first use.",
	.options = omr_state_options,
	.run = print_key,
};

const struct omr_command omr_authorize_command = {
	.name = "authorize",
	.operands = "KEY NAME",
	.operand_count = 2,
	.summary = "Let a client in, at once.\n"
		   "KEY is what `omp-remote key` prints for them; NAME is for the log.",
	.options = omr_state_options,
	.run = authorize,
};

const struct omr_command omr_revoke_command = {
	.name = "revoke",
	.operands = "NAME",
	.operand_count = 1,
	.summary = "Shut out every key of that name, end its sessions and delete its cached data.",
	.options = omr_state_options,
	.run = revoke_name,
};

const struct omr_command omr_health_command = {
	.name = "health",
	.summary = "Succeed if the server on this machine answers, and has lost no GPU.",
	.options = omr_state_options,
	.run = check_health,
};
