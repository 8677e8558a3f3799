/*
 * Reads OpenMP's variables for one device. NAME_DEV_n comes first, then NAME_DEV, then NAME_ALL. A
 * plain NAME is the host's, unless OpenMP makes it global or stock libomptarget applies it.
 */
#ifndef OMR_CLIENT_RUNTIME_SETTINGS_DEVICE_VARIABLES_H
#define OMR_CLIENT_RUNTIME_SETTINGS_DEVICE_VARIABLES_H

#include "core/util/array.h"

/* A number that is 0 was not set. */
struct omr_device_variables {
	uint64_t num_teams, teams_thread_limit, num_threads, thread_limit, stack_size;
	OMR_ARRAY(char *) others; /* as NAME=VALUE, with no suffix */
};

/* Fills in zeroed variables, which then last as long as the process. */
bool omr_device_variables_read(struct omr_device_variables *variables, uint32_t device,
			       struct omr_error *err);

#endif
