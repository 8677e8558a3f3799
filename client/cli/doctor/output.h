/* Prints the result of each of the doctor's checks on standard output, as soon as it is known. */
#ifndef OMR_CLIENT_CLI_DOCTOR_OUTPUT_H
#define OMR_CLIENT_CLI_DOCTOR_OUTPUT_H

#include "core/util/error.h"

/* The checks, in the order in which they run. */
enum omr_check {
	OMR_CHECK_PRELOAD,
	OMR_CHECK_COMPILER,
	OMR_CHECK_LIBRARIES,
	OMR_CHECK_KEY,
	OMR_CHECK_REACHABILITY,
	OMR_CHECK_SERVER_KEY,
	OMR_CHECK_AUTHORISATION,
	OMR_CHECK_VERSIONS,
	OMR_CHECK_NETWORK,
	OMR_CHECK_IMAGES,
	OMR_CHECK_LAUNCH,
};

struct omr_check_stats {
	unsigned failures, skips;
};

void omr_doctor_pass(enum omr_check check, const char *format, ...) OMR_PRINTF(2, 3);
/* Prints and counts a failed check. `err` must tell the user what to do. */
void omr_doctor_fail(struct omr_check_stats *stats, enum omr_check check,
		     const struct omr_error *err);
void omr_doctor_skip(struct omr_check_stats *stats, enum omr_check check, const char *reason);

#endif
