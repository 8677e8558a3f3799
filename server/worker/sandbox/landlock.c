#include "server/worker/sandbox/landlock.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/landlock.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/util/array.h"
#include "server/worker/sandbox/libraries.h"

/* These came after Landlock's first version, which is all that some systems' headers know. */
enum {
	REFER = 1 << 13,
	TRUNCATE = 1 << 14,
	IOCTL_DEV = 1 << 15,
	BIND_AND_CONNECT_TCP = 3,
	SCOPE_SOCKETS_AND_SIGNALS = 3,
};

struct ruleset_attributes {
	uint64_t files, network, scopes;
};

enum {
	READING = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
	WRITING = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG |
		  LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |
		  LANDLOCK_ACCESS_FS_REMOVE_DIR | REFER | TRUNCATE | IOCTL_DEV,
	OF_A_FILE = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE |
		    LANDLOCK_ACCESS_FS_WRITE_FILE | TRUNCATE | IOCTL_DEV,
};

static const char *const for_all[] = {
	"/dev/random",	 "/dev/urandom",    "/etc/ld.so.cache",	       "/proc/cpuinfo",
	"/proc/meminfo", "/proc/self/maps", "/sys/devices/system/cpu", "/sys/devices/system/node",
};

static const char *const for_drivers[] = {
	"/proc/devices", "/proc/filesystems", "/proc/modules", "/proc/self",
	"/proc/stat",	 "/proc/sys/vm",      "/proc/version", "/sys",
};

static int ruleset = -1, failure;
static uint64_t handled;

void omr_landlock_allow_exactly(const char *path, enum omr_access access)
{
	static const uint64_t rights[] = {
		[OMR_ACCESS_READ] = READING,
		[OMR_ACCESS_WRITE] = READING | WRITING,
		[OMR_ACCESS_EXECUTE] = READING | LANDLOCK_ACCESS_FS_EXECUTE,
	};
	struct landlock_path_beneath_attr rule = {rights[access] & handled, -1};
	struct stat status;

	if (ruleset < 0 || (rule.parent_fd = open(path, O_PATH | O_CLOEXEC)) < 0)
		return;
	if (fstat(rule.parent_fd, &status) || !S_ISDIR(status.st_mode))
		rule.allowed_access &= OF_A_FILE;
	/* If the rule cannot be added, the path stays denied. */
	syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
	/* A rule holds for an inode, and /proc makes a new one once nobody has the old one open. */
	if (strncmp(path, "/proc/", strlen("/proc/")) != 0)
		close(rule.parent_fd);
}

void omr_landlock_allow(const char *pattern, enum omr_access access)
{
	glob_t found;

	if (glob(pattern, GLOB_NOSORT | GLOB_NOCHECK, NULL, &found))
		return;
	for (char **path = found.gl_pathv; *path; path++)
		omr_landlock_allow_exactly(*path, access);
	globfree(&found);
}

static struct ruleset_attributes attributes_of(long version,
					       const struct omr_sandbox_config *config)
{
	struct ruleset_attributes attributes = {.files = REFER - 1};
	struct omr_allow_rule rule = {0};

	attributes.files |= (version >= 2 ? REFER : 0) | (version >= 3 ? TRUNCATE : 0) |
			    (version >= 5 ? IOCTL_DEV : 0);
	/* Network and scope rules only back up seccomp, so an admin who relaxes it lifts them. */
	if (!omr_sandbox_next_rule(config, OMR_ALLOW_SYSCALL, &rule)) {
		attributes.network = version >= 4 ? BIND_AND_CONNECT_TCP : 0;
		attributes.scopes = version >= 6 ? SCOPE_SOCKETS_AND_SIGNALS : 0;
	}
	return attributes;
}

/* Uses the newest version that works. RHEL 9.7 reports version 6, and refuses its scopes. */
static void create_ruleset(const struct omr_sandbox_config *config)
{
	long version =
		syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);

	do {
		struct ruleset_attributes attributes = attributes_of(version, config);

		handled = attributes.files;
		ruleset = (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof(attributes),
				       0);
		failure = errno;
	} while (ruleset < 0 && (failure == EINVAL || failure == E2BIG) && --version > 0);
}

void omr_landlock_begin(const struct omr_sandbox_config *config)
{
	bool driver = omr_sandbox_has_need(config, OMR_NEEDS_DRIVER);
	struct omr_allow_rule readable = {0}, writable = {0};

	create_ruleset(config);
	omr_libraries_allow_all();
	omr_landlock_allow_exactly("/dev/null", OMR_ACCESS_WRITE);
	for (size_t i = 0; i < OMR_LENGTH(for_all); i++)
		omr_landlock_allow_exactly(for_all[i], OMR_ACCESS_READ);
	for (size_t i = 0; driver && i < OMR_LENGTH(for_drivers); i++)
		omr_landlock_allow_exactly(for_drivers[i], OMR_ACCESS_READ);
	if (omr_sandbox_has_need(config, OMR_NEEDS_TOOLS))
		omr_landlock_allow_exactly("/lib64/ld-linux-x86-64.so.2", OMR_ACCESS_EXECUTE);
	if (OMR_SANITIZED)
		omr_sanitizer_allow_files(omr_landlock_allow_exactly);

	while (omr_sandbox_next_rule(config, OMR_ALLOW_READ, &readable))
		omr_landlock_allow(readable.value, OMR_ACCESS_READ);
	while (omr_sandbox_next_rule(config, OMR_ALLOW_WRITE, &writable))
		omr_landlock_allow(writable.value, OMR_ACCESS_WRITE);
}

/* Returns what the node's admin can do about the error. */
static const char *remedy_for(int error)
{
	if (error == EOPNOTSUPP)
		return "this kernel has it, but turned off: add landlock to the list in "
		       "/sys/kernel/security/lsm, and boot with that list as lsm=";
	if (error == ENOSYS)
		return "it needs a kernel built with CONFIG_SECURITY_LANDLOCK, as from RHEL 9 or "
		       "Ubuntu 22.04";
	return "let the server's container or service use the system calls landlock_*";
}

bool omr_landlock_enforce(struct omr_error *err)
{
	if (ruleset >= 0) {
		failure = syscall(SYS_landlock_restrict_self, ruleset, 0) ? errno : 0;
		close(ruleset);
		ruleset = -1;
	}
	return !failure ||
	       omr_fail(
		       err, OMR_ERR_UNSUPPORTED,
		       "Landlock is not available (%s), so clients' code could use the files of the "
		       "server's account; %s",
		       strerror(failure), remedy_for(failure));
}
