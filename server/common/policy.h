/* Defines the policy: the limits and sandbox options that the broker reads for its workers. */
#ifndef OMR_SERVER_COMMON_POLICY_H
#define OMR_SERVER_COMMON_POLICY_H

#include <stddef.h>
#include <stdint.h>

#include "core/os/path.h"

/* This variable sets --sandbox-allow for servers without options, such as `omp-remote run`'s. */
#define OMR_SANDBOX_ALLOW_VARIABLE "LIBOMPTARGET_REMOTE_SANDBOX_ALLOW"

/* Holds the limits of one session on one device. 0 means no limit. */
struct omr_limits {
	uint64_t memory;
	uint64_t kernel_nanoseconds;
	uint64_t request_size, image_size, map_items, output_size;
};

static inline bool omr_exceeds(uint64_t amount, uint64_t limit)
{
	return limit && amount > limit;
}

struct omr_policy {
	struct omr_limits limits;
	char allow_rules[4096]; /* the text of --sandbox-allow */
	bool best_effort;	/* workers may run where Linux lacks a protection */
	bool serves_others;	/* false for a private server, which is always best-effort */
	bool debugs;		/* workers have no sandbox, and let a debugger attach */
	char valgrind[1024];	/* with `debugs`, the command that workers run under, or "" */
	/* No worker starts if it could read one of these paths. Each may be empty. */
	struct {
		struct omr_path key, cache;
	} secrets;
};

enum omr_allow_kind {
	OMR_ALLOW_SYSCALL,
	OMR_ALLOW_READ,
	OMR_ALLOW_WRITE,
	OMR_ALLOW_ENV,
	OMR_ALLOW_ALL,
};

/* Holds one item of --sandbox-allow. */
struct omr_allow_rule {
	enum omr_allow_kind kind;
	char backend[64];
	char value[4096];
	size_t end; /* where the next item begins in the text */
};

/* Checks the text of --sandbox-allow. Returns the remedy if it is malformed, or NULL. */
const char *omr_allow_rules_check(const char *text);
/* Finds the next rule of that backend and kind. `rule` starts as all zero. */
bool omr_allow_rule_next(const struct omr_policy *policy, const char *backend,
			 enum omr_allow_kind kind, struct omr_allow_rule *rule);

#endif
