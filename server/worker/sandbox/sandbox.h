/*
 * Confines this process permanently, as docs/security.md describes. Landlock controls files and
 * seccomp controls everything else, so that the oldest Landlock is enough.
 */
#ifndef OMR_SERVER_WORKER_SANDBOX_SANDBOX_H
#define OMR_SERVER_WORKER_SANDBOX_SANDBOX_H

#include "plugins/sanitizers.h"
#include "server/common/worker_startup.h"

/* What one worker's sandbox is made from. */
struct omr_sandbox_config {
	const char *backend;
	const struct omr_sandbox_needs *sandbox_needs;
	const struct omr_worker_config *startup;
	bool listing; /* as in struct omr_sandbox */
};

/*
 * Confines this process, and tells the monitor the outcome. Call it while there is one thread. Sets
 * `*missing` to a lasting description of the protections that it lacks, or to "".
 */
bool omr_sandbox_enter(const struct omr_sandbox_config *config, const char **missing,
		       struct omr_error *err);

/* Returns true if the name matches an fnmatch(3) pattern. The list ends with NULL, or is NULL. */
bool omr_matches_any(const char *const *patterns, const char *name);

static inline bool omr_sandbox_has_need(const struct omr_sandbox_config *config, enum omr_need need)
{
	return config->sandbox_needs->needs & need;
}

/* Finds the backend's next --sandbox-allow rule of that kind. `rule` starts as all zero. */
static inline bool omr_sandbox_next_rule(const struct omr_sandbox_config *config,
					 enum omr_allow_kind kind, struct omr_allow_rule *rule)
{
	return omr_allow_rule_next(&config->startup->policy, config->backend, kind, rule);
}

#endif
