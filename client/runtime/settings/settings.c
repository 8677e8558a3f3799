#include "client/runtime/settings/settings.h"

#include <stdatomic.h>
#include <stddef.h>

#include "core/config/env.h"
#include "core/util/units.h"

bool omr_settings_read(struct omr_client_settings *settings, struct omr_error *err)
{
	static const char *const waits[] = {[OMR_WAIT_CLOCK] = "clock",
					    [OMR_WAIT_ALWAYS] = "always",
					    [OMR_WAIT_DATA] = "data",
					    [OMR_WAIT_ESTIMATE] = "estimate",
					    NULL};
	static const char *const logs[] = {"none", "waits", NULL};
	static const char *const reports[] = {
		[OMR_REPORT_HINT] = "hint", [OMR_REPORT_OFF] = "0", [OMR_REPORT_ON] = "1", NULL};
	static const char *const policies[] = {"default", "mandatory", "disabled", NULL};
	const char *servers = omr_env_get("LIBOMPTARGET_REMOTE_SERVERS");
	const char *device = omr_env_get("OMP_DEFAULT_DEVICE");
	unsigned wait, log, report, policy;

	*settings = (struct omr_client_settings){
		.servers = servers ? servers : "",
		.report.json_file = omr_env_get("LIBOMPTARGET_REMOTE_REPORT_JSON"),
		.report.trace_file = omr_env_get("LIBOMPTARGET_PROFILE"),
	};
	if (!omr_env_choice("LIBOMPTARGET_REMOTE_WAIT", waits, &wait, err) ||
	    !omr_env_choice("LIBOMPTARGET_REMOTE_LOG", logs, &log, err) ||
	    !omr_env_choice("LIBOMPTARGET_REMOTE_REPORT", reports, &report, err) ||
	    !omr_env_choice("OMP_TARGET_OFFLOAD", policies, &policy, err))
		return false;
	settings->wait = (enum omr_wait_mode)wait;
	settings->report.log_waits = log;
	settings->report.mode = (enum omr_report_mode)report;
	/* libomp checks OMP_DEFAULT_DEVICE. The value matters only in a program without libomp. */
	if (device)
		omr_parse_number(device, INT32_MAX, &settings->default_device);
	return omr_env_bits("LIBOMPTARGET_INFO", &settings->info, err) &&
	       omr_env_size("LIBOMPTARGET_STACK_SIZE", &settings->stack_size, err) &&
	       omr_env_size("LIBOMPTARGET_HEAP_SIZE", &settings->heap_size, err) &&
	       omr_env_size("LIBOMPTARGET_SHARED_MEMORY_SIZE", &settings->shared_memory_size, err);
}

bool omr_offload_is_disabled(void)
{
	static _Atomic enum {
		UNREAD,
		ENABLED,
		DISABLED
	} policy;

	if (policy == UNREAD) {
		const char *value = omr_env_get("OMP_TARGET_OFFLOAD");

		policy = value && omr_env_equals(value, "disabled") ? DISABLED : ENABLED;
	}
	return policy == DISABLED;
}
