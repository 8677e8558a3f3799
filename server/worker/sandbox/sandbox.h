/*
 * Confines this process permanently, as docs/security.md describes. Landlock controls files and
 * seccomp controls everything else, so that the oldest Landlock is enough.
 */
#ifndef OMR_SERVER_WORKER_SANDBOX_SANDBOX_H
#define OMR_SERVER_WORKER_SANDBOX_SANDBOX_H

#include "plugins/backend.h"
#include "server/common/worker_startup.h"

/* What one worker's sandbox is made from. */
struct omr_sandbox_config {
	const char *backend;
	const struct omr_sandbox_needs *sandbox_needs;
	const struct omr_worker_config *startup;
	bool listing; /* as in struct omr_sandbox */
};

/* Confines this process, and tells the monitor the outcome. Call it while there is one thread. */
bool omr_sandbox_enter(const struct omr_sandbox_config *config, struct omr_error *err);

/* Returns true if the name matches an fnmatch(3) pattern. The list ends with NULL, or is NULL. */
bool omr_matches_any(const char *const *patterns, const char *name);

static inline bool omr_sandbox_has_need(const struct omr_sandbox_config *config, enum omr_need need)
{
	return config->sandbox_needs->needs & need;
}

/* Finds the backend's next --sandbox-allow rule of that kind. `*rest` starts as NULL. */
static inline bool omr_sandbox_next_rule(const struct omr_sandbox_config *config,
					 enum omr_allow_kind kind, const char **rest,
					 struct omr_allow_rule *rule)
{
	if (!*rest)
		*rest = config->startup->policy.allow_rules;
	return omr_allow_rule_next(rest, config->backend, kind, rule);
}

/* The sandbox is wider under a sanitizer, which writes reports and stops threads to find leaks. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define OMR_SANITIZED true
#else
#define OMR_SANITIZED false
#endif

#endif
