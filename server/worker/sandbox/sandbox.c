#include "server/worker/sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/socket.h"
#include "core/util/array.h"
#include "server/worker/sandbox/denied_files.h"
#include "server/worker/sandbox/landlock.h"
#include "server/worker/sandbox/libraries.h"
#include "server/worker/sandbox/seccomp.h"

enum {
	MAX_DESCRIPTORS = 4096,
	MAX_PENDING_SIGNALS = 1024, /* Linux counts these per user, so the broker shares them */
};

static const char *const harmless_variables[] = {
	"GLIBC_TUNABLES", "LD_LIBRARY_PATH", "MALLOC_*", "PATH", "*SAN_OPTIONS", NULL,
};

bool omr_matches_any(const char *const *patterns, const char *name)
{
	while (patterns && *patterns)
		if (fnmatch(*patterns++, name, 0) == 0)
			return true;
	return false;
}

static bool may_see(const struct omr_sandbox_config *config, const char *entry)
{
	struct omr_allow_rule rule = {0};
	char name[256];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(entry, "="), entry);
	while (omr_sandbox_next_rule(config, OMR_ALLOW_ENV, &rule))
		if (fnmatch(rule.value, name, 0) == 0)
			return true;
	return omr_matches_any(harmless_variables, name) ||
	       omr_matches_any(config->sandbox_needs->variables, name);
}

/* Erases the variables that the worker may not see. unsetenv() would leave them on the stack. */
static void wipe_variables(const struct omr_sandbox_config *config)
{
	char **kept = environ;

	for (char **entry = environ; *entry; entry++)
		if (may_see(config, *entry))
			*kept++ = *entry;
		else
			explicit_bzero(*entry, strlen(*entry));
	*kept = NULL;
}

static void lower_limit(unsigned resource, uint64_t most)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) == 0)
		setrlimit(resource, &(struct rlimit){omr_min(limit.rlim_max, most),
						     omr_min(limit.rlim_max, most)});
}

/*
 * Sets resource limits. Memory is left to the monitor: RLIMIT_AS would count the address space
 * reservation, and RLIMIT_DATA is easily evaded.
 */
static void limit_resources(const struct omr_sandbox_config *config)
{
	const struct omr_limits *limits = &config->startup->policy.limits;
	int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	/* If the machine runs out of memory, Linux should kill a worker first. */
	if (score >= 0) {
		omr_write_all(score, "1000", strlen("1000"));
		close(score);
	}
	/* A core dump would hold the client's data. Unlike 0, 1 also stops a dump to a pipe. */
	lower_limit(RLIMIT_CORE, 1);
	lower_limit(RLIMIT_NOFILE, MAX_DESCRIPTORS);
	lower_limit(RLIMIT_SIGPENDING, MAX_PENDING_SIGNALS);
	/* This stops a flood of output between the monitor's checks. Drivers need larger files. */
	if (limits->image_size && limits->output_size &&
	    !omr_sandbox_has_need(config, OMR_NEEDS_DRIVER))
		lower_limit(RLIMIT_FSIZE, omr_max(limits->image_size, limits->output_size) + 1);
}

static bool drop_privileges(struct omr_error *err)
{
	struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
	struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};

	/* capget comes first: a hardened service has no capabilities, and may not call capset. */
	return (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
		syscall(SYS_capget, &header, held) == 0 &&
		(!(held[0].permitted | held[1].permitted) ||
		 syscall(SYS_capset, &header, none) == 0)) ||
	       omr_fail_errno(err, "the worker cannot give up its privileges");
}

/* Fails if the process has a second thread, which Landlock would leave unconfined. */
static bool check_single_thread(struct omr_error *err)
{
	struct stat tasks;

	/* The directory's link count is 2, plus 1 for each thread. */
	return stat("/proc/self/task", &tasks) || tasks.st_nlink <= 3 ||
	       omr_fail(err, OMR_ERR_UNSUPPORTED,
			"a thread was started before the worker's sandbox was up; the backend "
			"must load its driver only in `count` or `open`");
}

/* Fails if the secret can be read. If it does not exist yet, its nearest parent is tested. */
static bool check_hidden(const struct omr_path *secret, struct omr_error *err)
{
	struct omr_path path = *secret;
	int file;

	if (!path.text[0])
		return true;
	while (access(path.text, F_OK) && errno == ENOENT && strcmp(path.text, ".") != 0)
		path = omr_path_directory(path.text);
	file = open(path.text, O_RDONLY | O_CLOEXEC);
	if (file < 0)
		return true;
	close(file);
	return omr_fail(err, OMR_ERR_INVALID,
			"clients' code could read %s, which is among the files that workers "
			"may read; move it, or narrow --sandbox-allow",
			secret->text);
}

/* Records the missing protection that `err` describes, or fails if the policy requires it. */
static bool allow_missing(const struct omr_policy *policy, struct omr_sandbox_status *status,
			  struct omr_error *err)
{
	size_t length = strlen(status->missing);

	if (policy->serves_others && !policy->best_effort) {
		omr_error_append(err, "\nIf you trust every client with the server's account, add "
				      "--sandbox best-effort.");
		return false;
	}
	snprintf(status->missing + length, sizeof(status->missing) - length, "%s%s",
		 length ? "; and " : "", err->text);
	return true;
}

static bool prepare(const struct omr_sandbox_config *config, bool wipe,
		    struct omr_sandbox_status *status, struct omr_error *err)
{
	struct omr_sandbox sandbox = {.listing = config->listing,
				      .allow = omr_landlock_allow,
				      .allow_libraries = omr_libraries_allow_in};

	if (omr_sandbox_has_need(config, OMR_NEEDS_SCRATCH_DIR)) {
		if (!omr_scratch_dir_open(&config->startup->archive, &status->scratch_dir, err))
			return false;
		sandbox.scratch_dir = status->scratch_dir.path.text;
	}
	if (wipe)
		wipe_variables(config);
	if (sandbox.scratch_dir) {
		setenv("TMPDIR", sandbox.scratch_dir, true);
		omr_landlock_allow_exactly(sandbox.scratch_dir, OMR_ACCESS_WRITE);
	}
	/* As a subreaper the worker adopts orphaned tools, so that the monitor finds them. */
	if (omr_sandbox_has_need(config, OMR_NEEDS_TOOLS))
		prctl(PR_SET_CHILD_SUBREAPER, 1);
	return !config->sandbox_needs->prepare || config->sandbox_needs->prepare(&sandbox, err);
}

static bool confine(const struct omr_sandbox_config *config, struct omr_sandbox_status *status,
		    int *notify_fd, struct omr_error *err)
{
	const struct omr_policy *policy = &config->startup->policy;
	struct omr_allow_rule all = {0};
	bool has_landlock;

	if (policy->debugs) {
		prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
		snprintf(status->missing, sizeof(status->missing), "--debug has turned it off");
		return prepare(config, false, status, err);
	}
	limit_resources(config);
	if (omr_sandbox_next_rule(config, OMR_ALLOW_ALL, &all)) {
		snprintf(status->missing, sizeof(status->missing),
			 "--sandbox-allow has turned it off");
		return prepare(config, false, status, err);
	}
	omr_landlock_begin(config);
	/* A sanitizer may have started a thread of its own. */
	if (!prepare(config, true, status, err) || !drop_privileges(err) ||
	    !(OMR_SANITIZED || check_single_thread(err)))
		return false;
	has_landlock = omr_landlock_enforce(err);
	if (has_landlock ? !check_hidden(&policy->secrets.key, err) ||
				   !check_hidden(&policy->secrets.cache, err)
			 : !allow_missing(policy, status, err))
		return false;
	return omr_seccomp_enforce(config, has_landlock, notify_fd, err) ||
	       allow_missing(policy, status, err);
}

bool omr_sandbox_enter(const struct omr_sandbox_config *config, const char **missing,
		       struct omr_error *err)
{
	static struct omr_sandbox_status status; /* the backend keeps a pointer into it */
	int notify_fd = -1;
	bool ok;

	status.needs = config->sandbox_needs->needs;
	ok = confine(config, &status, &notify_fd, err);
	*missing = status.missing;
	if (!omr_socket_send(OMR_MONITOR_SOCKET, &status, sizeof(status), &notify_fd,
			     notify_fd >= 0 ? 1 : 0) &&
	    ok)
		ok = omr_fail_errno(err, "the worker cannot reach the broker");
	omr_close(&notify_fd);
	if (omr_sandbox_has_need(config, OMR_NEEDS_DRIVER))
		omr_denied_files_start(config->sandbox_needs);
	else
		close(OMR_MONITOR_SOCKET);
	return ok;
}
