/*
 * The doctor's checks and the state that they share. Each check prints its result. A failure skips
 * only the checks that depend on it. The user's program is read, and never run.
 */
#ifndef OMR_CLIENT_CLI_DOCTOR_CHECKS_H
#define OMR_CLIENT_CLI_DOCTOR_CHECKS_H

#include "client/cli/commands.h"
#include "client/cli/doctor/compiler.h"
#include "client/cli/doctor/run_program.h"

#define OMR_ASK_ADMIN "If that names no remedy, show it to the server's admin."

enum omr_check_result {
	OMR_PASSED,
	OMR_FAILED,
	OMR_WARNING, /* programs run, but the user should know */
	OMR_SKIPPED,
};

struct omr_doctor {
	const struct omr_arguments *arguments;
	const char *program;		   /* the path of the user's program, or NULL */
	unsigned results[OMR_SKIPPED + 1]; /* the number of checks with each result */

	struct omr_path speedtest;
	struct omr_compiler compiler;
	struct omr_program_call loader; /* the dynamic loader's list of the program's libraries */
	struct omr_link link;		/* disconnected, but still lists the servers' devices */

	/* Each is true once its check has passed. */
	bool preloads, compiles, trial_starts, program_starts, has_key, connects;
};

/* Counts a check's result, and prints it at once. A failure must tell the user what to do. */
void omr_doctor_report(struct omr_doctor *doctor, enum omr_check_result result, const char *check,
		       const char *format, ...) OMR_PRINTF(4, 5);

/* Returns true if the variable is set and contains `part`, in any case. */
bool omr_variable_has(const char *name, const char *part);

/* These checks need no server (check_local.c). */
void omr_check_preload(struct omr_doctor *doctor);
void omr_check_compiler(struct omr_doctor *doctor);
void omr_check_libraries(struct omr_doctor *doctor);
void omr_check_key(struct omr_doctor *doctor);

/* Says whether LIBOMPTARGET_PLUGIN=remote is enough for the user's program, and why. */
void omr_check_plugin(struct omr_doctor *doctor);

/* Checks each server, from reachability to the sandbox. If it sets `connects`, free `link` later.
 */
void omr_check_servers(struct omr_doctor *doctor);
/* Measures the round trip and the transfer rates to each server. */
void omr_check_network(struct omr_doctor *doctor);

/* Matches the program's images to the devices. Returns a bit for each device that it can use. */
uint64_t omr_check_images(struct omr_doctor *doctor);
/* Returns true if no earlier device has the same architecture. */
bool omr_is_first_of_its_kind(const struct omr_device_list *devices, size_t device);

/* Runs the trial program once for each architecture among the devices in the bit mask. */
void omr_check_launch(struct omr_doctor *doctor, uint64_t usable);

#endif
