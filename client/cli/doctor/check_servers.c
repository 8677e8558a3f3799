/* Checks how far a connection to each server gets, and how fast the network is. */
#include <stdio.h>
#include <stdlib.h>

#include "client/cli/doctor/checks.h"
#include "client/common/address_book.h"
#include "core/util/units.h"

static void check_sandbox(struct omr_doctor *doctor, const char *server,
			  const Omr__Welcome *welcome)
{
	for (size_t i = 0; i < welcome->n_devices; i++)
		if (welcome->devices[i]->missing_protection[0]) {
			omr_doctor_report(doctor, OMR_WARNING, "sandbox",
					  "%s confines backend %.63s only in part:\n%.600s", server,
					  welcome->devices[i]->backend,
					  welcome->devices[i]->missing_protection);
			return;
		}
	omr_doctor_report(doctor, OMR_PASSED, "sandbox", "%s confines its kernels", server);
}

/* Prints each check that the server passes, up to the first that fails. */
static bool check_server(struct omr_doctor *doctor, const struct omr_address *address)
{
	/* The stages of a connection. A failure with any other cause belongs to the first. */
	static const struct {
		const char *check, *success;
		enum omr_cause failure;
	} stages[] = {
		{"reachability", "answers", OMR_ERR_UNREACHABLE},
		{"server key", "has the key that its address names", OMR_ERR_WRONG_KEY},
		{"authorisation", "lets your key in", OMR_ERR_UNAUTHORISED},
		{"versions", NULL, OMR_ERR_MISMATCH},
	};
	const char *name = address->name.text;
	struct omr_text text = omr_text_format("%s@%s/%s", omr_key_text(&address->key).text,
					       omr_endpoint_text(&address->endpoint).text, name);
	const Omr__Welcome *welcome;
	struct omr_link link;
	struct omr_error err;
	bool connects = omr_cli_ask_servers(text.text, &link, &err);
	size_t last = OMR_LENGTH(stages) - 1;

	while (!connects && last && stages[last].failure != err.cause)
		last--;
	for (size_t i = 0; i < last; i++)
		omr_doctor_report(doctor, OMR_PASSED, stages[i].check, "%s %s", name,
				  stages[i].success);
	if (!connects) {
		omr_doctor_report(doctor, OMR_FAILED, stages[last].check, "%s", err.text);
		return false;
	}
	welcome = link.startup_reply->servers[0]->welcome;
	omr_doctor_report(doctor, OMR_PASSED, "versions",
			  "%s has omp-remote %.63s, this machine " OMR_VERSION
			  "; both speak protocol %u",
			  name, welcome->software_version, welcome->protocol);
	check_sandbox(doctor, name, welcome);
	omr_link_free(&link);
	return true;
}

void omr_check_servers(struct omr_doctor *doctor)
{
	omr_address_list addresses = {0};
	struct omr_error err;
	const char *servers = NULL;
	bool ok, each_connects = true;

	if (!doctor->has_key) {
		omr_doctor_report(doctor, OMR_SKIPPED, "reachability", "it needs the key");
		return;
	}
	ok = omr_cli_provide_servers(doctor->arguments, &err) &&
	     (servers = getenv("LIBOMPTARGET_REMOTE_SERVERS")) &&
	     omr_address_book_resolve(servers, &addresses, &err);
	/* Check the servers one at a time, because a link to several stops at the first failure. */
	for (size_t i = 0; ok && i < addresses.count; i++)
		each_connects &= check_server(doctor, &addresses.at[i]);
	if (ok && each_connects)
		ok = doctor->connects = omr_cli_ask_servers(servers, &doctor->link, &err);
	if (!ok)
		omr_doctor_report(doctor, OMR_FAILED, "reachability", "%s", err.text);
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
		omr_doctor_report(doctor, OMR_FAILED, "link",
				  "data cannot be copied to and from %s:\n%s\n" OMR_ASK_ADMIN,
				  server, err.text);
		return;
	}
	round_trip = strtod(speedtest.output, &figures) / (double)OMR_MILLISECOND;
	up = strtoull(figures, &figures, 10);
	down = strtoull(figures, &figures, 10);
	omr_doctor_report(doctor, OMR_PASSED, "link", "%s: round trip %.2f ms, %s/s up, %s/s down",
			  server, round_trip, omr_size_text(up).text, omr_size_text(down).text);
}

void omr_check_network(struct omr_doctor *doctor)
{
	const struct omr_remote_device *devices = doctor->link.devices.at;

	if (!doctor->connects || !doctor->preloads) {
		omr_doctor_report(doctor, OMR_SKIPPED, "link",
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
