/*
 * Confines this process for good, as docs/security.md describes. Landlock decides on files, and
 * seccomp on everything else, so that the oldest Landlock is enough.
 */
#ifndef OMR_SERVER_WORKER_SANDBOX_SANDBOX_H
#define OMR_SERVER_WORKER_SANDBOX_SANDBOX_H

#include "plugins/backend.h"
#include "server/common/worker_startup.h"

/* What one worker's sandbox is made from. */
struct omr_sandbox_config {
	const char *backend;
	const struct omr_sandbox_needs *sandbox_needs;
	const struct omr_worker_config *orders;
	bool listing; /* as in struct omr_sandbox */
};

/* Tells the warden the outcome, whatever it is. The process has only one thread. */
bool omr_sandbox_enter(const struct omr_sandbox_config *confinement, struct omr_error *err);

/* Whether the name matches one of the fnmatch(3) patterns. The list ends with NULL, or is NULL. */
bool omr_matches_any(const char *const *patterns, const char *name);

static inline bool omr_sandbox_has_need(const struct omr_sandbox_config *confinement,
					enum omr_need need)
{
	return confinement->sandbox_needs->needs & need;
}

/* Steps through the admin's allow_rules of one kind. `*rest` starts as NULL. */
static inline bool omr_sandbox_next_rule(const struct omr_sandbox_config *confinement,
					 enum omr_allow_kind kind, const char **rest,
					 struct omr_allow_rule *allowance)
{
	if (!*rest)
		*rest = confinement->orders->policy.allow_rules;
	return omr_allow_rule_next(rest, confinement->backend, kind, allowance);
}

/* A sanitizer has to write its reports, and to stop threads while it looks for leaks. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define OMR_SANITIZED true
#else
#define OMR_SANITIZED false
#endif

#endif
