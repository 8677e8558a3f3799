/* Defines the policy: the limits and sandbox options that the broker reads for its workers. */
#ifndef OMR_SERVER_COMMON_POLICY_H
#define OMR_SERVER_COMMON_POLICY_H

#include <stdint.h>

#include "core/config/command.h"
#include "core/os/path.h"

/* This variable sets --sandbox-allow for servers without options, such as `omp-remote run`'s. */
#define OMR_SANDBOX_ALLOW_VARIABLE "LIBOMPTARGET_REMOTE_SANDBOX_ALLOW"

/* Holds the limits of one session on one device. 0 means no limit. */
struct omr_limits {
	uint64_t memory;
	uint64_t kernel_nanoseconds;
	uint64_t request_size, image_size, map_items, output_size;
};

struct omr_policy {
	struct omr_limits limits;
	char allow_rules[4096]; /* the text of --sandbox-allow */
	bool best_effort;	/* workers may run where Linux lacks a protection */
	bool serves_others;	/* false for a private server, which is always best-effort */
	/* No worker starts if it could read one of these paths. Each may be empty. */
	struct {
		struct omr_path key, cache;
	} secrets;
};

/* Expands to the policy's rows in the table of `serve`'s options. */
/* clang-format off */
#define OMR_POLICY_OPTIONS                                                                         \
	{"memory-limit", "SIZE",                                                                   \
	 "how much of a device's memory one session may have (default: all of it)"},              \
	{"kernel-timeout", "SECONDS",                                                              \
	 "end a session if one of its kernels runs for longer (default: 0, for never)"},          \
	{"max-request-size", "SIZE",                                                               \
	 "the largest request, not counting its data (default and most: 64MiB)"},                 \
	{"max-image-size", "SIZE", "the largest device image (default: 1GiB)"},                    \
	{"max-map-items", "COUNT", "the most map items in one construct (default: 4000000)"},      \
	{"max-output-buffer", "SIZE",                                                              \
	 "how much of a kernel's output may wait on the server (default: 64MiB)"},                \
	{"sandbox", "MODE",                                                                        \
	 "`required` (the default), or `best-effort` to serve even where Linux cannot confine "    \
	 "clients' code"},                                                                         \
	{"sandbox-allow", "BACKEND:WHAT[,...]",                                                    \
	 "relax a back end's sandbox; WHAT is a system call, read=PATH, write=PATH, "              \
	 "env=VARIABLE or all"}
/* clang-format on */

/* Fills the policy from the options, except for `serves_others` and `secrets`. */
bool omr_policy_read(const struct omr_arguments *arguments, struct omr_policy *policy,
		     struct omr_error *err);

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
};

/* Finds the next rule of that backend and kind. `*rest` starts as a policy's `allow_rules`. */
bool omr_allow_rule_next(const char **rest, const char *backend, enum omr_allow_kind kind,
			 struct omr_allow_rule *rule);

#endif
