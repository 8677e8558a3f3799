/*
 * Runs a kernel's teams, and holds them to their thread limit.
 *
 * libomp's own teams construct gives each team a thread, so it forms only a few, and cannot limit
 * a region that has no teams. Here one team runs on the worker's thread. Several run in a parallel
 * region that the kernel cannot see, whose threads take them in turn.
 */
#ifndef OMR_PLUGINS_HOST_TEAMS_H
#define OMR_PLUGINS_HOST_TEAMS_H

#include "plugins/host/module.h"
#include "plugins/host/openmp.h"

struct omr_league {
	uint32_t teams, at_once;
	uint32_t threads, thread_limit; /* of each team: the default number, and the most */
};

/* Chooses the league for a launch, and readies this thread to call its kernel. */
struct omr_league omr_teams_begin(const struct omr_launch *launch);
/* Calls the function once for each team. clang's kernels do that themselves; flang's do not. */
void omr_teams_run(void (*function)(void *context), void *context);

/* Returns true if a reduction that the caller begins has other teams' threads to combine with. */
bool omr_teams_share_reduction(void);

OMR_OVERRIDE int omp_get_num_teams(void);
OMR_OVERRIDE int omp_get_team_num(void);

#endif
