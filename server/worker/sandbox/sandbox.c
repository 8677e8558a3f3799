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
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/util/array.h"
#include "server/worker/sandbox/denied_files.h"
#include "server/worker/sandbox/landlock.h"
#include "server/worker/sandbox/libraries.h"
#include "server/worker/sandbox/seccomp.h"

enum {
	MOST_DESCRIPTORS = 4096,
	MOST_PENDING_SIGNALS = 1024, /* Linux counts them for the user, and so for the broker too */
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

static bool may_see(const struct omr_sandbox_config *confinement, const char *entry)
{
	struct omr_allow_rule allowance;
	const char *rest = NULL;
	char name[256];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(entry, "="), entry);
	while (omr_sandbox_next_rule(confinement, OMR_ALLOW_ENV, &rest, &allowance))
		if (fnmatch(allowance.value, name, 0) == 0)
			return true;
	return omr_matches_any(harmless_variables, name) ||
	       omr_matches_any(confinement->sandbox_needs->variables, name);
}

/* Unsetting would leave their text on the stack. */
static void wipe_variables(const struct omr_sandbox_config *confinement)
{
	char **kept = environ;

	for (char **entry = environ; *entry; entry++)
		if (may_see(confinement, *entry))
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

/* The warden watches memory: RLIMIT_AS would count the fence, and RLIMIT_DATA is easily evaded. */
static void limit_resources(const struct omr_sandbox_config *confinement)
{
	const struct omr_limits *limits = &confinement->orders->policy.limits;
	int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	/* When the node runs out of memory, a worker is the first to go. */
	if (score >= 0) {
		omr_write_all(score, "1000", strlen("1000"));
		close(score);
	}
	/* A core would hold the client's data. Unlike 0, 1 also stops one that goes to a pipe. */
	lower_limit(RLIMIT_CORE, 1);
	lower_limit(RLIMIT_NOFILE, MOST_DESCRIPTORS);
	lower_limit(RLIMIT_SIGPENDING, MOST_PENDING_SIGNALS);
	if (limits->image_size && limits->output_size &&
	    !omr_sandbox_has_need(confinement, OMR_NEEDS_DRIVER))
		lower_limit(RLIMIT_FSIZE, omr_max(limits->image_size, limits->output_size) + 1);
}

static bool drop_privileges(struct omr_error *err)
{
	struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
	struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};

	/* Asked first, since a hardened service has none, and may not call capset. */
	return (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
		syscall(SYS_capget, &header, held) == 0 &&
		(!(held[0].permitted | held[1].permitted) ||
		 syscall(SYS_capset, &header, none) == 0)) ||
	       omr_fail_errno(err, "the worker cannot give up its privileges");
}

/* Landlock would leave any other thread free. */
static bool check_alone(struct omr_error *err)
{
	struct stat tasks;

	/* The folder has a link for each thread, and two of its own. */
	return stat("/proc/self/task", &tasks) || tasks.st_nlink <= 3 ||
	       omr_fail(err, OMR_ERR_UNSUPPORTED,
			"a thread was started before the worker's sandbox was up; the back end "
			"must load its driver only in `count` or `open`");
}

/* What does not exist yet will be as readable as the folder that it is made in. */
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

static bool check_secrets_hidden(const struct omr_policy *policy, struct omr_error *err)
{
	return check_hidden(&policy->secrets.key, err) && check_hidden(&policy->secrets.cache, err);
}

static bool fall_short(const struct omr_policy *policy, struct omr_sandbox_status *terms,
		       struct omr_error *err)
{
	size_t length = strlen(terms->missing);

	if (policy->serves_others && !policy->best_effort) {
		omr_error_append(err, "\nIf you trust every client with the server's account, add "
				      "--sandbox best-effort.");
		return false;
	}
	snprintf(terms->missing + length, sizeof(terms->missing) - length, "%s%s",
		 length ? "; and " : "", err->text);
	return true;
}

static bool prepare(const struct omr_sandbox_config *confinement, bool wipe,
		    struct omr_sandbox_status *terms, struct omr_error *err)
{
	struct omr_sandbox sandbox = {.listing = confinement->listing,
				      .allow = omr_landlock_allow,
				      .allow_libraries = omr_libraries_allow_in};

	if (omr_sandbox_has_need(confinement, OMR_NEEDS_SCRATCH_DIR)) {
		if (!omr_scratch_dir_open(&confinement->orders->archive, &terms->scratch_dir, err))
			return false;
		sandbox.scratch_dir = terms->scratch_dir.path.text;
	}
	if (wipe)
		wipe_variables(confinement);
	if (sandbox.scratch_dir) {
		setenv("TMPDIR", sandbox.scratch_dir, true);
		omr_landlock_allow_exactly(sandbox.scratch_dir, OMR_ACCESS_WRITE);
	}
	/* So that the warden finds a tool whose parent has gone. */
	if (omr_sandbox_has_need(confinement, OMR_NEEDS_TOOLS))
		prctl(PR_SET_CHILD_SUBREAPER, 1);
	return !confinement->sandbox_needs->prepare ||
	       confinement->sandbox_needs->prepare(&sandbox, err);
}

static bool confine(const struct omr_sandbox_config *confinement, struct omr_sandbox_status *terms,
		    int *listener, struct omr_error *err)
{
	const struct omr_policy *policy = &confinement->orders->policy;
	struct omr_allow_rule all;
	const char *rest = NULL;

	limit_resources(confinement);
	if (omr_sandbox_next_rule(confinement, OMR_ALLOW_ALL, &rest, &all)) {
		snprintf(terms->missing, sizeof(terms->missing),
			 "--sandbox-allow has turned it off");
		return prepare(confinement, false, terms, err);
	}
	omr_landlock_begin(confinement);
	if (!prepare(confinement, true, terms, err) || !drop_privileges(err) ||
	    !(OMR_SANITIZED || check_alone(err)))
		return false;
	if (omr_landlock_enforce(err) ? !check_secrets_hidden(policy, err)
				      : !fall_short(policy, terms, err))
		return false;
	return omr_seccomp_enforce(confinement, listener, err) || fall_short(policy, terms, err);
}

static bool send_terms(struct omr_sandbox_status *terms, int listener)
{
	alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(listener))] = {0};
	struct iovec body = {terms, sizeof(*terms)};
	struct msghdr message = {.msg_iov = &body, .msg_iovlen = 1};

	if (listener >= 0) {
		struct cmsghdr *header = (struct cmsghdr *)control;

		*header = (struct cmsghdr){CMSG_LEN(sizeof(listener)), SOL_SOCKET, SCM_RIGHTS};
		memcpy(CMSG_DATA(header), &listener, sizeof(listener));
		message.msg_control = control;
		message.msg_controllen = sizeof(control);
	}
	return sendmsg(OMR_MONITOR_SOCKET, &message, MSG_NOSIGNAL) > 0;
}

bool omr_sandbox_enter(const struct omr_sandbox_config *confinement, struct omr_error *err)
{
	static struct omr_sandbox_status terms; /* the back end keeps the name of its folder */
	int listener = -1;
	bool ok;

	terms.needs = confinement->sandbox_needs->needs;
	ok = confine(confinement, &terms, &listener, err);
	if (!send_terms(&terms, listener) && ok)
		ok = omr_fail_errno(err, "the worker cannot reach the broker");
	if (listener >= 0)
		close(listener);
	if (omr_sandbox_has_need(confinement, OMR_NEEDS_DRIVER))
		omr_denied_files_start(confinement->sandbox_needs);
	else
		close(OMR_MONITOR_SOCKET);
	return ok;
}
