/*
 * The doctor's checks. Each prints what it finds, and one that fails holds up only those that
 * depend on it. The user's program is read, and never run.
 */
#ifndef OMR_CLIENT_CLI_DOCTOR_CHECKS_H
#define OMR_CLIENT_CLI_DOCTOR_CHECKS_H

#include "client/cli/commands.h"
#include "client/cli/doctor/compiler.h"
#include "client/cli/doctor/output.h"
#include "client/cli/doctor/run_program.h"

#define OMR_ASK_ADMIN "If that names no remedy, show it to the server's admin."

struct omr_doctor {
	const struct omr_arguments *arguments;
	const char *program; /* its path, or NULL */
	struct omr_check_stats stats;

	struct omr_path speedtest;
	struct omr_compiler compiler;
	struct omr_program_call loader; /* its list of the program's libraries */
	struct omr_link link;		/* finished, but it still has the servers' devices */

	/* What has been found to work. */
	bool preloads, compiles, trial_starts, program_starts, has_key, connects;
};

/* laptop.c */
void omr_check_preload(struct omr_doctor *doctor);
void omr_check_compiler(struct omr_doctor *doctor);
void omr_check_libraries(struct omr_doctor *doctor);
void omr_check_key(struct omr_doctor *doctor);

/* servers.c: from reachability to versions. If they connect, the link needs freeing. */
void omr_check_servers(struct omr_doctor *doctor);
void omr_check_network(struct omr_doctor *doctor);

/* images.c: gives a bit for each device that the program can use. */
uint64_t omr_check_images(struct omr_doctor *doctor);
bool omr_is_first_of_its_kind(const struct omr_device_list *devices, size_t device);

/* launch.c: on the kinds of those devices. */
void omr_check_launch(struct omr_doctor *doctor, uint64_t usable);

#endif
