/* What the admin allows a worker: read by the broker, and enforced on each worker. */
#ifndef OMR_SERVER_COMMON_POLICY_H
#define OMR_SERVER_COMMON_POLICY_H

#include <stdint.h>

#include "core/config/command.h"
#include "core/os/path.h"

/* For servers that are given no options, such as those that `omp-remote run` starts. */
#define OMR_SANDBOX_ALLOW_VARIABLE "LIBOMPTARGET_REMOTE_SANDBOX_ALLOW"

/* Of one session on one device. 0 is no limit. */
struct omr_limits {
	uint64_t memory;
	uint64_t kernel_nanoseconds;
	uint64_t request_size, image_size, map_items, output_size;
};

struct omr_policy {
	struct omr_limits limits;
	char allow_rules[4096]; /* the text of --sandbox-allow */
	bool best_effort;	/* workers may run where Linux lacks a protection */
	bool serves_others;	/* if not, they may in any case */
	/* Each may be empty. No worker starts if it could read one. */
	struct {
		struct omr_path key, cache;
	} secrets;
};

/* Rows for the table of `serve`'s options. */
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

/* Leaves `serves_others` and `secrets` as they are. */
bool omr_policy_read(const struct omr_arguments *arguments, struct omr_policy *policy,
		     struct omr_error *err);

enum omr_allow_kind {
	OMR_ALLOW_SYSCALL,
	OMR_ALLOW_READ,
	OMR_ALLOW_WRITE,
	OMR_ALLOW_ENV,
	OMR_ALLOW_ALL,
};

/* One item of --sandbox-allow. */
struct omr_allow_rule {
	enum omr_allow_kind kind;
	char backend[64];
	char value[4096];
};

/* Finds the next of that back end and kind. `*rest` starts as a policy's `allow_rules`. */
bool omr_allow_rule_next(const char **rest, const char *backend, enum omr_allow_kind kind,
			 struct omr_allow_rule *rule);

#endif
