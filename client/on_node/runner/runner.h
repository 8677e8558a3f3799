/* The state of the runner, and the steps of its run. Its working directory is at first the run's.
 */
#ifndef OMR_CLIENT_ON_NODE_RUNNER_RUNNER_H
#define OMR_CLIENT_ON_NODE_RUNNER_RUNNER_H

#include <sys/types.h>

#include "client/on_node/file_transfer.h"
#include "core/os/argv.h"

struct omr_given_file {
	char *path;
	struct omr_hash hash;
	mode_t mode;
	bool is_needed; /* the node lacks it */
};

struct omr_runner {
	struct omr_messenger proxy;
	const char *directory, *servers;
	OMR_ARRAY(struct omr_given_file) files;
	omr_argv arguments, variables;
	struct omr_start_settings settings;

	pid_t program;
	int input[2];	/* the two ends of its standard input, or a file and -1 */
	int outputs[3]; /* by the program's descriptor; -1 if there is none */
};

/* program.c: starts the program in the working directory, and sets the fields from `program` on. */
bool omr_runner_start_program(struct omr_runner *runner, struct omr_error *err);
/* program.c: kills every process that the program has left behind, and the program too. */
void omr_runner_kill_all(const struct omr_runner *runner);

/* streams.c: relays input, output and signals until the program ends. False if the proxy does. */
bool omr_runner_relay(struct omr_runner *runner);

/* results.c: sends the files that the program has made or changed, and its reports. */
void omr_runner_send_results(struct omr_runner *runner);

#endif
