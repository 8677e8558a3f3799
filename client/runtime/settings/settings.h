/* Reads and checks the environment variables that configure the library. */
#ifndef OMR_CLIENT_RUNTIME_SETTINGS_SETTINGS_H
#define OMR_CLIENT_RUNTIME_SETTINGS_SETTINGS_H

#include "client/runtime/stats/reporter_client.h"

enum omr_wait_mode {
	OMR_WAIT_CLOCK,
	OMR_WAIT_ALWAYS,
	OMR_WAIT_DATA,
	OMR_WAIT_ESTIMATE,
	OMR_WAIT_CLOCK_UNAVAILABLE, /* clocks cannot be caught; acts as `always` */
};

/* Returns true if timers include kernels in this mode, without every construct waiting. */
static inline bool omr_wait_mode_heeds_clocks(enum omr_wait_mode mode)
{
	return mode == OMR_WAIT_CLOCK || mode == OMR_WAIT_ESTIMATE;
}

/* The library's settings, from environment variables. A number that is 0 was not set. */
struct omr_client_settings {
	const char *servers;
	_Atomic enum omr_wait_mode wait;
	struct omr_report_options report;
	uint64_t info, default_device;
	uint64_t stack_size, heap_size, shared_memory_size;
};

bool omr_settings_read(struct omr_client_settings *settings, struct omr_error *err);

/* Returns true if OMP_TARGET_OFFLOAD is `disabled`. No session is then started. */
bool omr_offload_is_disabled(void);

#endif
