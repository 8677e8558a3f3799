/* Checks how far a connection to each server gets, and how fast the network is. */

#include <stdio.h>
#include <stdlib.h>

#include "client/cli/doctor/checks.h"
#include "client/common/address_book.h"
#include "core/util/units.h"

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

/* Prints each check that the server passes, up to the first that fails. */
static bool check_server(struct omr_doctor *doctor, const struct omr_address *address)
{
	static const char *const passes[] = {
		[OMR_CHECK_REACHABILITY] = "answers",
		[OMR_CHECK_SERVER_KEY] = "has the key that its address names",
		[OMR_CHECK_AUTHORISATION] = "lets your key in",
	};
	const char *name = address->name.text;
	struct omr_text text = omr_text_format("%s@%s/%s", omr_key_text(&address->key).text,
					       omr_endpoint_text(&address->endpoint).text, name);
	const Omr__Welcome *welcome;
	struct omr_link link;
	struct omr_error err;
	bool connects = connect_once(text.text, &link, &err);
	enum omr_check last = connects ? OMR_CHECK_VERSIONS : failed_check(err.cause);

	for (enum omr_check check = OMR_CHECK_REACHABILITY; check < last; check++)
		omr_doctor_pass(check, "%s %s", name, passes[check]);
	if (!connects) {
		omr_doctor_fail(&doctor->stats, last, &err);
		return false;
	}
	welcome = link.startup_reply->servers[0]->welcome;
	omr_doctor_pass(OMR_CHECK_VERSIONS,
			"%s has omp-remote %.63s, this machine " OMR_VERSION
			"; both speak protocol %u",
			name, welcome->software_version, welcome->protocol);
	omr_link_free(&link);
	return true;
}

/* Checks the servers one at a time, because a link to several stops at the first failure. */
static bool check_each(struct omr_doctor *doctor, const omr_address_list *addresses)
{
	bool ok = true;

	for (size_t i = 0; i < addresses->count; i++)
		ok &= check_server(doctor, &addresses->at[i]);
	return ok;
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
