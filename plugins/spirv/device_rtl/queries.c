/* The routines of omp.h that a kernel may call. */
#include "plugins/spirv/device_rtl/runtime.h"

enum {
	SCHEDULE_STATIC = 1
};

#define QUERY(name, value)           \
	ENTRY int name(void)         \
	{                            \
		return (int)(value); \
	}

/* OpenMP lets a runtime give fewer threads, levels and adjustments than were asked for. */
#define IGNORED(name)                \
	ENTRY void name(int setting) \
	{                            \
		(void)setting;       \
	}

INLINE uint32_t outermost_threads(void)
{
	return self()->context & OUTER_TEAM ? item_count() : 1;
}

QUERY(omp_get_thread_num, thread_number(self()->context))
QUERY(omp_get_num_threads, thread_count(self()->context))
QUERY(omp_get_max_threads, (self()->context & MAY_FORK) ? item_count() : 1)
QUERY(omp_get_thread_limit, item_count())
QUERY(omp_get_teams_thread_limit, item_count())
QUERY(omp_get_num_procs, item_count())
QUERY(omp_get_team_num, team_number())
QUERY(omp_get_num_teams, team_count())
QUERY(omp_get_max_teams, team_count())
QUERY(omp_get_level, self()->context / ONE_LEVEL)
QUERY(omp_get_active_level, outermost_threads() > 1)
QUERY(omp_in_parallel, outermost_threads() > 1)
QUERY(omp_get_max_active_levels, 1)
QUERY(omp_get_supported_active_levels, 1)
QUERY(omp_get_device_num, scratch->device_number)
QUERY(omp_get_num_devices, scratch->device_count)
QUERY(omp_get_initial_device, scratch->device_count)
QUERY(omp_is_initial_device, false)
QUERY(omp_get_dynamic, false)
QUERY(omp_get_nested, false)
QUERY(omp_get_cancellation, false)
QUERY(omp_get_proc_bind, false)
QUERY(omp_in_final, false)
QUERY(omp_in_explicit_task, false)
QUERY(omp_get_max_task_priority, 0)
QUERY(omp_get_num_places, 0)
QUERY(omp_get_partition_num_places, 0)
QUERY(omp_get_place_num, -1)

IGNORED(omp_set_dynamic)
IGNORED(omp_set_nested)
IGNORED(omp_set_num_threads)

ENTRY int omp_get_team_size(int level)
{
	if (level < 0 || level > omp_get_level())
		return -1;
	return level == 1 ? (int)outermost_threads() : 1;
}

ENTRY int omp_get_ancestor_thread_num(int level)
{
	if (level < 0 || level > omp_get_level())
		return -1;
	return omp_get_team_size(level) > 1 ? (int)item_number() : 0;
}

ENTRY void omp_get_schedule(int *kind, int *chunk)
{
	*kind = SCHEDULE_STATIC;
	*chunk = 1;
}
