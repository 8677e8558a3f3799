/*
 * The proxy: the laptop's end of --on-node, which `omp-remote run` becomes. It stands in for the
 * program, so it has the program's streams, takes its signals, and ends as the program did.
 */
#ifndef OMR_CLIENT_ON_NODE_PROXY_PROXY_H
#define OMR_CLIENT_ON_NODE_PROXY_PROXY_H

#include <signal.h>

#include "client/on_node/messages.h"
#include "client/on_node/proxy/manifest.h"
#include "core/os/argv.h"
#include "core/os/path.h"

/* The variables that name a file for a report, which may lie anywhere. */
extern const char *const omr_report_variables[2];

struct omr_proxy {
	/* The caller sets these. */
	struct omr_manifest manifest;
	char *const *arguments;
	omr_argv variables;    /* from --env, as NAME=VALUE */
	struct timespec began; /* the time of day before the manifest was made */

	struct omr_messenger runner;
	struct omr_path place; /* of the program's working directory, as NODE:PATH */
	int status;	       /* the program's, from waitpid() */
	sigset_t
		passed_on; /* the signals that the program was sent, or caused by a closed output */
	bool is_incomplete; /* a file could not be brought back */
	bool has_lost_output;
};

/* Runs the program through a socket that leads to the runner. Returns only if it fails. */
bool omr_proxy_run(struct omr_proxy *proxy, int socket, struct omr_error *err);

/* streams.c: starts the program, relays input, output and signals until it ends, and sets `status`.
 */
bool omr_proxy_relay(struct omr_proxy *proxy, struct omr_error *err);
/* results.c: receives the program's files and reports. */
bool omr_proxy_receive_results(struct omr_proxy *proxy, struct omr_error *err);

#endif
