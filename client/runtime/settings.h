/* The environment variables that the library reads, checked once. */
#ifndef OMR_CLIENT_RUNTIME_SETTINGS_H
#define OMR_CLIENT_RUNTIME_SETTINGS_H

#include <stdint.h>

#include "core/error.h"

enum omr_wait_mode {
	OMR_WAIT_CLOCK,
	OMR_WAIT_ALWAYS,
	OMR_WAIT_DATA
};

/* A number that is 0 was not set. */
struct omr_client_settings {
	const char *servers;
	enum omr_wait_mode wait;
	bool log_waits;
	uint64_t info, default_device;
	uint64_t stack_size, heap_size, shared_memory_size;
	uint64_t num_teams, teams_thread_limit;
};

bool omr_settings_read(struct omr_client_settings *settings, struct omr_error *err);

/* OMP_TARGET_OFFLOAD, which is asked apart because it decides whether to connect at all. */
bool omr_offload_is_disabled(void);

#endif
