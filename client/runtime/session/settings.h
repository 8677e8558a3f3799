/* The environment variables that the library reads, checked once. */
#ifndef OMR_CLIENT_RUNTIME_SESSION_SETTINGS_H
#define OMR_CLIENT_RUNTIME_SESSION_SETTINGS_H

#include <stdint.h>

#include "core/util/error.h"

enum omr_wait_mode {
	OMR_WAIT_CLOCK,
	OMR_WAIT_ALWAYS,
	OMR_WAIT_DATA,
	OMR_WAIT_CLOCK_UNAVAILABLE, /* as always, where `clock` is asked for but cannot work */
};

enum omr_report_mode {
	OMR_REPORT_HINT,
	OMR_REPORT_OFF,
	OMR_REPORT_ON
};

/* A number that is 0 was not set. */
struct omr_client_settings {
	const char *servers;
	enum omr_wait_mode wait;
	bool log_waits;
	enum omr_report_mode report;
	const char *json_file, *trace_file; /* or NULL */
	uint64_t info, default_device;
	uint64_t stack_size, heap_size, shared_memory_size;
	uint64_t num_teams, teams_thread_limit;
};

bool omr_settings_read(struct omr_client_settings *settings, struct omr_error *err);

/* OMP_TARGET_OFFLOAD, which is asked apart because it decides whether to connect at all. */
bool omr_offload_is_disabled(void);

#endif
