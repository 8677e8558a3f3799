#include "client/runtime/settings/device_variables.h"

#include <stdio.h>
#include <string.h>

#include "core/config/env.h"
#include "core/util/units.h"

struct name {
	char text[64];
};

/* Returns the first of a variable's forms that is set. The last is `plain`: "", or "_ALL" again. */
static struct name choose(const char *variable, uint32_t device, const char *plain)
{
	const char *const suffixes[] = {"_DEV", "_ALL", plain};
	struct name name;

	snprintf(name.text, sizeof(name.text), "%s_DEV_%u", variable, device);
	for (size_t i = 0; i < OMR_LENGTH(suffixes) && !omr_env_get(name.text); i++)
		snprintf(name.text, sizeof(name.text), "%s%s", variable, suffixes[i]);
	return name;
}

static struct name suffixed(const char *variable, uint32_t device)
{
	return choose(variable, device, "_ALL");
}

static bool pass_on(struct omr_device_variables *variables, const char *variable, const char *value,
		    struct omr_error *err)
{
	char **added;

	if (!value)
		return true;
	if (!omr_array_push(&variables->others, NULL, err))
		return false;
	added = &variables->others.at[variables->others.count - 1];
	return asprintf(added, "%s=%.*s", variable, (int)strcspn(value, "\r\n"), value) >= 0 ||
	       omr_fail_memory(err);
}

/* A list has a number for each level of nesting, which only libomp can honour. */
static bool read_num_threads(struct omr_device_variables *variables, uint32_t device,
			     struct omr_error *err)
{
	struct name name = suffixed("OMP_NUM_THREADS", device);
	const char *value = omr_env_get(name.text);

	if (value && strchr(value, ','))
		return pass_on(variables, "OMP_NUM_THREADS", value, err);
	return omr_env_count(name.text, &variables->num_threads, err);
}

/* Without a unit, OpenMP counts a stack in KiB. */
static bool read_stack_size(uint64_t *size, uint32_t device, struct omr_error *err)
{
	struct name name = suffixed("OMP_STACKSIZE", device);
	const char *value = omr_env_get(name.text);

	if (!value || !omr_parse_number(value, UINT64_MAX >> 10, size))
		return omr_env_size(name.text, size, err);
	*size <<= 10;
	return true;
}

bool omr_device_variables_read(struct omr_device_variables *variables, uint32_t device,
			       struct omr_error *err)
{
	static const char *const per_device[] = {
		"OMP_AFFINITY_FORMAT", "OMP_ALLOCATOR", "OMP_DEFAULT_DEVICE",
		"OMP_DYNAMIC",	       "OMP_NESTED",	"OMP_MAX_ACTIVE_LEVELS",
		"OMP_PLACES",	       "OMP_PROC_BIND", "OMP_SCHEDULE"};
	static const char *const global[] = {"OMP_CANCELLATION", "OMP_DISPLAY_AFFINITY",
					     "OMP_MAX_TASK_PRIORITY"};

	for (size_t i = 0; i < OMR_LENGTH(per_device); i++)
		if (!pass_on(variables, per_device[i],
			     omr_env_get(suffixed(per_device[i], device).text), err))
			return false;
	for (size_t i = 0; i < OMR_LENGTH(global); i++) {
		const char *value = omr_env_get(global[i]);

		if (value && !omr_env_equals(value, "false") && !omr_env_equals(value, "0") &&
		    !pass_on(variables, global[i], value, err))
			return false;
	}
	return omr_env_count(choose("OMP_NUM_TEAMS", device, "").text, &variables->num_teams,
			     err) &&
	       omr_env_count(choose("OMP_TEAMS_THREAD_LIMIT", device, "").text,
			     &variables->teams_thread_limit, err) &&
	       omr_env_count(suffixed("OMP_THREAD_LIMIT", device).text, &variables->thread_limit,
			     err) &&
	       read_num_threads(variables, device, err) &&
	       read_stack_size(&variables->stack_size, device, err);
}
