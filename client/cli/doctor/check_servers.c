/* The servers: how far a connection to each gets, and how fast it is. */

#include <stdio.h>
#include <stdlib.h>

#include "client/cli/doctor/checks.h"
#include "client/common/address_book.h"
#include "core/util/units.h"

struct visit {
	struct omr_endpoint_text name;
	enum omr_check failed; /* OMR_CHECK_NETWORK if it connected */
	struct omr_error err;
	char version[64];
	uint32_t protocol;
};

/* Ends the session at once, since a server may allow a key only one. */
static bool greet(const char *servers, struct omr_link *link, struct omr_error *err)
{
	struct omr_path folder;

	if (!omr_path_beside_executable("../" OMR_PRIVATE_DIR, &folder, err) ||
	    !omr_link_start(link, folder.text, servers, err))
		return false;
	omr_link_finish(link);
	return true;
}

static enum omr_check check_at_fault(enum omr_cause cause)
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

static void pay_visit(const struct omr_address *address, struct visit *visit)
{
	struct omr_link link;
	char text[sizeof(struct omr_key_text) + 2 * sizeof(visit->name)];

	visit->name = address->name;
	snprintf(text, sizeof(text), "%s@%s/%s", omr_key_text(&address->key).text,
		 omr_endpoint_text(&address->endpoint).text, visit->name.text);
	if (!greet(text, &link, &visit->err)) {
		visit->failed = check_at_fault(visit->err.cause);
		return;
	}
	visit->failed = OMR_CHECK_NETWORK;
	visit->protocol = link.startup_reply->servers[0]->welcome->protocol;
	snprintf(visit->version, sizeof(visit->version), "%s",
		 link.startup_reply->servers[0]->welcome->software_version);
	omr_link_free(&link);
}

static void report_visit(struct omr_doctor *exam, const struct visit *visit)
{
	static const char *const passes[] = {
		[OMR_CHECK_REACHABILITY] = "answers",
		[OMR_CHECK_SERVER_KEY] = "has the key that its address names",
		[OMR_CHECK_AUTHORISATION] = "lets your key in",
	};

	for (enum omr_check check = OMR_CHECK_REACHABILITY;
	     check < visit->failed && check <= OMR_CHECK_AUTHORISATION; check++)
		omr_doctor_pass(check, "%s %s", visit->name.text, passes[check]);
	if (visit->failed == OMR_CHECK_NETWORK)
		omr_doctor_pass(OMR_CHECK_VERSIONS,
				"%s has omp-remote %s, this machine " OMR_VERSION
				"; both speak protocol %u",
				visit->name.text, visit->version, visit->protocol);
	else
		omr_doctor_fail(&exam->findings, visit->failed, &visit->err);
}

/* One at a time, because a link that is given several stops at the first to fail. */
static bool visit_each(struct omr_doctor *exam, const omr_address_list *addresses)
{
	unsigned before = exam->findings.failures;

	for (size_t i = 0; i < addresses->count; i++) {
		struct visit visit;

		pay_visit(&addresses->at[i], &visit);
		report_visit(exam, &visit);
	}
	return exam->findings.failures == before;
}

void omr_check_servers(struct omr_doctor *exam)
{
	omr_address_list addresses = {0};
	struct omr_error err;
	const char *servers = NULL;
	bool ok;

	if (!exam->has_key) {
		omr_doctor_skip(&exam->findings, OMR_CHECK_REACHABILITY, "it needs the key");
		return;
	}
	ok = omr_cli_provide_servers(exam->arguments, &err) &&
	     (servers = getenv("LIBOMPTARGET_REMOTE_SERVERS")) &&
	     omr_address_book_resolve(servers, &addresses, &err);
	if (ok && visit_each(exam, &addresses))
		ok = exam->connects = greet(servers, &exam->link, &err);
	if (!ok)
		omr_doctor_fail(&exam->findings, OMR_CHECK_REACHABILITY, &err);
	free(addresses.at);
}

static void gauge_link(struct omr_doctor *exam, size_t device)
{
	const char *server = exam->link.devices.at[device].server;
	char number[24], *figures;
	struct omr_program_call gauge = {.argv = (const char *[]){exam->gauge.text, number, NULL},
					 .preloaded = true,
					 .setting = "LIBOMPTARGET_REMOTE_CACHE=off"};
	struct omr_error err;
	double round_trip;
	uint64_t up, down;

	snprintf(number, sizeof(number), "%zu", device);
	if (!omr_run_program(&gauge, &err)) {
		omr_error_prepend(&err, "data cannot be copied to and from %s:\n", server);
		omr_error_append(&err, "\n" OMR_ASK_ADMIN);
		omr_doctor_fail(&exam->findings, OMR_CHECK_NETWORK, &err);
		return;
	}
	round_trip = strtod(gauge.output, &figures) / (double)OMR_MILLISECOND;
	up = strtoull(figures, &figures, 10);
	down = strtoull(figures, &figures, 10);
	omr_doctor_pass(OMR_CHECK_NETWORK, "%s: round trip %.2f ms, %s/s up, %s/s down", server,
			round_trip, omr_size_text(up).text, omr_size_text(down).text);
}

void omr_check_network(struct omr_doctor *exam)
{
	const struct omr_remote_device *offers = exam->link.devices.at;

	if (!exam->connects || !exam->preloads) {
		omr_doctor_skip(&exam->findings, OMR_CHECK_NETWORK,
				"it needs the servers and the preload");
		return;
	}
	for (size_t i = 0; i < exam->link.startup_reply->n_servers; i++) {
		size_t device = 0;

		while (offers[device].server != exam->link.startup_reply->servers[i]->address)
			device++;
		gauge_link(exam, device);
	}
}
