/* Checks how far a connection to each server gets, and how fast the network is. */

#include <stdio.h>
#include <stdlib.h>

#include "client/cli/doctor/checks.h"
#include "client/common/address_book.h"
#include "core/util/units.h"

struct server_result {
	struct omr_endpoint_text name;
	enum omr_check failed; /* OMR_CHECK_NETWORK if it connected */
	struct omr_error err;
	char version[64];
	uint32_t protocol;
};

/* Connects and disconnects at once, since a server may allow a key only one session. */
static bool connect_once(const char *servers, struct omr_link *link, struct omr_error *err)
{
	struct omr_path directory;

	if (!omr_path_beside_executable("../" OMR_PRIVATE_DIR, &directory, err) ||
	    !omr_link_start(link, directory.text, servers, err))
		return false;
	omr_link_finish(link);
	return true;
}

static enum omr_check failed_check(enum omr_cause cause)
{
	switch (cause) {
	case OMR_ERR_WRONG_KEY:
		return OMR_CHECK_SERVER_KEY;
	case OMR_ERR_UNAUTHORISED:
		return OMR_CHECK_AUTHORISATION;
	case OMR_ERR_MISMATCH:
		return OMR_CHECK_VERSIONS;
	default:
		return OMR_CHECK_REACHABILITY;
	}
}

static void try_server(const struct omr_address *address, struct server_result *result)
{
	struct omr_link link;
	char text[sizeof(struct omr_key_text) + 2 * sizeof(result->name)];

	result->name = address->name;
	snprintf(text, sizeof(text), "%s@%s/%s", omr_key_text(&address->key).text,
		 omr_endpoint_text(&address->endpoint).text, result->name.text);
	if (!connect_once(text, &link, &result->err)) {
		result->failed = failed_check(result->err.cause);
		return;
	}
	result->failed = OMR_CHECK_NETWORK;
	result->protocol = link.startup_reply->servers[0]->welcome->protocol;
	snprintf(result->version, sizeof(result->version), "%s",
		 link.startup_reply->servers[0]->welcome->software_version);
	omr_link_free(&link);
}

static void print_result(struct omr_doctor *doctor, const struct server_result *result)
{
	static const char *const passes[] = {
		[OMR_CHECK_REACHABILITY] = "answers",
		[OMR_CHECK_SERVER_KEY] = "has the key that its address names",
		[OMR_CHECK_AUTHORISATION] = "lets your key in",
	};

	for (enum omr_check check = OMR_CHECK_REACHABILITY;
	     check < result->failed && check <= OMR_CHECK_AUTHORISATION; check++)
		omr_doctor_pass(check, "%s %s", result->name.text, passes[check]);
	if (result->failed == OMR_CHECK_NETWORK)
		omr_doctor_pass(OMR_CHECK_VERSIONS,
				"%s has omp-remote %s, this machine " OMR_VERSION
				"; both speak protocol %u",
				result->name.text, result->version, result->protocol);
	else
		omr_doctor_fail(&doctor->stats, result->failed, &result->err);
}

/* Checks the servers one at a time, because a link to several stops at the first failure. */
static bool check_each(struct omr_doctor *doctor, const omr_address_list *addresses)
{
	unsigned before = doctor->stats.failures;

	for (size_t i = 0; i < addresses->count; i++) {
		struct server_result result;

		try_server(&addresses->at[i], &result);
		print_result(doctor, &result);
	}
	return doctor->stats.failures == before;
}

void omr_check_servers(struct omr_doctor *doctor)
{
	omr_address_list addresses = {0};
	struct omr_error err;
	const char *servers = NULL;
	bool ok;

	if (!doctor->has_key) {
		omr_doctor_skip(&doctor->stats, OMR_CHECK_REACHABILITY, "it needs the key");
		return;
	}
	ok = omr_cli_provide_servers(doctor->arguments, &err) &&
	     (servers = getenv("LIBOMPTARGET_REMOTE_SERVERS")) &&
	     omr_address_book_resolve(servers, &addresses, &err);
	if (ok && check_each(doctor, &addresses))
		ok = doctor->connects = connect_once(servers, &doctor->link, &err);
	if (!ok)
		omr_doctor_fail(&doctor->stats, OMR_CHECK_REACHABILITY, &err);
	free(addresses.at);
}

static void measure_network(struct omr_doctor *doctor, size_t device)
{
	const char *server = doctor->link.devices.at[device].server;
	char number[24], *figures;
	struct omr_program_call speedtest = {
		.argv = (const char *[]){doctor->speedtest.text, number, NULL},
		.preloaded = true,
		.setting = "LIBOMPTARGET_REMOTE_CACHE=off"};
	struct omr_error err;
	double round_trip;
	uint64_t up, down;

	snprintf(number, sizeof(number), "%zu", device);
	if (!omr_run_program(&speedtest, &err)) {
		omr_error_prepend(&err, "data cannot be copied to and from %s:\n", server);
		omr_error_append(&err, "\n" OMR_ASK_ADMIN);
		omr_doctor_fail(&doctor->stats, OMR_CHECK_NETWORK, &err);
		return;
	}
	round_trip = strtod(speedtest.output, &figures) / (double)OMR_MILLISECOND;
	up = strtoull(figures, &figures, 10);
	down = strtoull(figures, &figures, 10);
	omr_doctor_pass(OMR_CHECK_NETWORK, "%s: round trip %.2f ms, %s/s up, %s/s down", server,
			round_trip, omr_size_text(up).text, omr_size_text(down).text);
}

void omr_check_network(struct omr_doctor *doctor)
{
	const struct omr_remote_device *devices = doctor->link.devices.at;

	if (!doctor->connects || !doctor->preloads) {
		omr_doctor_skip(&doctor->stats, OMR_CHECK_NETWORK,
				"it needs the servers and the preload");
		return;
	}
	for (size_t i = 0; i < doctor->link.startup_reply->n_servers; i++) {
		size_t device = 0;

		while (devices[device].server != doctor->link.startup_reply->servers[i]->address)
			device++;
		measure_network(doctor, device);
	}
}
