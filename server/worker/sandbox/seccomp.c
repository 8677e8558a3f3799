#include "server/worker/sandbox/seccomp.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/util/array.h"

enum {
	CALL_NUMBERS = 1024,
	NEW_NAMESPACES = CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC |
			 CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET,
	IOCTL_TYPE = _IOC_TYPEMASK << _IOC_TYPESHIFT,
	SOCKET_TYPE = 0xf,
};

/* Every worker may use memory, time, its own threads and signals, and its open descriptors. */
static const char for_all[] =
	"access arch_prctl brk clock_getres clock_gettime clock_nanosleep close close_range dup "
	"dup2 dup3 exit exit_group faccessat faccessat2 fstat fsync ftruncate futex futex_waitv "
	"get_mempolicy getcpu getcwd getdents64 getegid geteuid getgid getpid getppid getrandom "
	"getrlimit getrusage gettid gettimeofday getuid lseek lstat madvise mbind membarrier "
	"memfd_create mincore mprotect mremap msync munmap nanosleep newfstatat pause poll ppoll "
	"pread64 pselect6 pwrite64 read readlink readlinkat readv restart_syscall rseq "
	"rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait "
	"sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getparam "
	"sched_getscheduler sched_yield select set_mempolicy set_robust_list set_tid_address "
	"sigaltstack stat statx sysinfo time times uname write writev";

/* The needs of enum omr_need allow these calls. Landlock checks those that take a path. */
static const char for_drivers[] =
	"epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_wait eventfd eventfd2 fadvise64 "
	"fstatfs getpriority mlock mlock2 mmap munlock pipe pipe2 statfs timerfd_create "
	"timerfd_settime";
static const char for_scratch_dir[] =
	"creat fallocate fdatasync flock link linkat mkdir mkdirat rename renameat renameat2 "
	"rmdir umask unlink unlinkat";
static const char for_tools[] = "chdir execve fchdir fork getpgrp pipe pipe2 vfork wait4 waitid";
static const char for_listeners[] = "bind listen setsockopt";

/* These fail with ENOSYS, as a filter cannot see their arguments. libc then uses older calls. */
static const char as_if_missing[] = "clone3 openat2";
/* Landlock does not check these, so they fail. Linkers can do without them, so none is logged. */
static const char denied_quietly[] = "chmod fchmod fchmodat utimensat";

static const unsigned fcntl_commands[] = {
	F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_ADD_SEALS, F_GET_SEALS,
};
static const unsigned lock_commands[] = {F_GETLK, F_SETLK, F_SETLKW};
static const unsigned prctl_options[] = {
	PR_GET_NAME, PR_SET_NAME, PR_GET_DUMPABLE, PR_CAPBSET_READ, PR_SET_TIMERSLACK, PR_SET_VMA,
};
/* The ioctl types of NVIDIA's unified memory and driver, AMD's KFD, DRM, dma-buf and WSL's GPU. */
static const unsigned gpu_ioctl_types[] = {0, 'F', 'K', 'd', 'b', 'G'};

struct filter {
	bool has_landlock;
	scmp_filter_ctx context;
	uint32_t default_action;
	bool decided[CALL_NUMBERS]; /* the call has a rule that holds for any arguments */
	int status;		    /* of the first failure */
};

static void add(struct filter *filter, uint32_t action, int call, unsigned count,
		const struct scmp_arg_cmp *conditions)
{
	if (filter->status || call < 0 || call >= CALL_NUMBERS || filter->decided[call])
		return;
	filter->decided[call] = count == 0;
	if (action != filter->default_action)
		filter->status =
			seccomp_rule_add_array(filter->context, action, call, count, conditions);
}

/* Gives the action to each call in a list of names. Names that libseccomp lacks are skipped. */
static void add_calls(struct filter *filter, uint32_t action, const char *names)
{
	for (size_t length; (length = strcspn(names, " ")); names += length + !!names[length]) {
		char name[64];

		snprintf(name, sizeof(name), "%.*s", (int)length, names);
		add(filter, action, seccomp_syscall_resolve_name(name), 0, NULL);
	}
}

static struct scmp_arg_cmp has_bits(unsigned argument, uint32_t mask, uint32_t bits)
{
	return (struct scmp_arg_cmp){argument, SCMP_CMP_MASKED_EQ, mask, bits};
}

/* Compares an int argument. Only the lower half of the register counts, as it does for Linux. */
static struct scmp_arg_cmp equals(unsigned argument, uint32_t value)
{
	return has_bits(argument, UINT32_MAX, value);
}

static void allow_if(struct filter *filter, int call, struct scmp_arg_cmp condition)
{
	add(filter, SCMP_ACT_ALLOW, call, 1, &condition);
}

static void allow_each(struct filter *filter, int call, unsigned argument, const unsigned *values,
		       size_t count)
{
	for (size_t i = 0; i < count; i++)
		allow_if(filter, call, equals(argument, values[i]));
}

/* Allows opening, but O_TRUNC only for writing: older Landlock does not check truncation. */
static void allow_opening(struct filter *filter, int call, unsigned flags, bool may_list)
{
	uint32_t refused = may_list ? 0 : O_DIRECTORY;
	struct scmp_arg_cmp is_directory = has_bits(flags, O_DIRECTORY, O_DIRECTORY);

	allow_if(filter, call, has_bits(flags, O_ACCMODE | O_TRUNC | refused, O_RDONLY));
	allow_if(filter, call, has_bits(flags, O_ACCMODE | refused, O_WRONLY));
	allow_if(filter, call, has_bits(flags, O_ACCMODE | refused, O_RDWR));
	if (!may_list)
		add(filter, SCMP_ACT_ERRNO(EACCES), call, 1, &is_directory);
}

static void allow_basics(struct filter *filter, bool may_list)
{
	uint32_t self = (uint32_t)getpid();
	struct scmp_arg_cmp is_terminal = equals(1, TCGETS);

	add_calls(filter, SCMP_ACT_ALLOW, for_all);
	add_calls(filter, SCMP_ACT_ERRNO(ENOSYS), as_if_missing);
	add_calls(filter, SCMP_ACT_ERRNO(EPERM), denied_quietly);
	allow_opening(filter, SCMP_SYS(open), 1, may_list);
	allow_opening(filter, SCMP_SYS(openat), 2, may_list);
	/* Anonymous shared memory is denied, since it could be hidden from the monitor. */
	allow_if(filter, SCMP_SYS(mmap), has_bits(3, MAP_SHARED, 0));
	allow_if(filter, SCMP_SYS(mmap), has_bits(3, MAP_SHARED | MAP_ANONYMOUS, MAP_SHARED));
	allow_if(filter, SCMP_SYS(clone), has_bits(0, CLONE_THREAD | NEW_NAMESPACES, CLONE_THREAD));
	allow_if(filter, SCMP_SYS(kill), equals(0, self));
	allow_if(filter, SCMP_SYS(tgkill), equals(0, self));
	allow_if(filter, SCMP_SYS(prlimit64), equals(0, 0));
	allow_if(filter, SCMP_SYS(sched_setaffinity), (struct scmp_arg_cmp){0, SCMP_CMP_EQ, 0, 0});
	allow_if(filter, SCMP_SYS(sendto), equals(0, OMR_SHM_SOCKET));
	add(filter, SCMP_ACT_ERRNO(ENOTTY), SCMP_SYS(ioctl), 1, &is_terminal);
	/* The lists leave out whatever could send a signal to another process. */
	allow_each(filter, SCMP_SYS(fcntl), 1, fcntl_commands, OMR_LENGTH(fcntl_commands));
	allow_each(filter, SCMP_SYS(prctl), 0, prctl_options, OMR_LENGTH(prctl_options));
}

/* Allows local SOCK_SEQPACKET sockets, which cannot send to an address without connecting. */
static void allow_local_sockets(struct filter *filter)
{
	const struct scmp_arg_cmp packets[] = {equals(0, AF_UNIX),
					       has_bits(1, SOCKET_TYPE, SOCK_SEQPACKET)};

	add(filter, SCMP_ACT_ALLOW, SCMP_SYS(socket), OMR_LENGTH(packets), packets);
	add_calls(filter, SCMP_ACT_ALLOW, for_listeners);
	/* A listener unlinks its name before it binds, and libcuda gives up on any other error. */
	add_calls(filter, SCMP_ACT_ERRNO(ENOENT), "unlink");
}

static void allow_needs(struct filter *filter, const struct omr_sandbox_config *config)
{
	if (omr_sandbox_has_need(config, OMR_NEEDS_DRIVER)) {
		add_calls(filter, SCMP_ACT_ALLOW, for_drivers);
		for (size_t i = 0; i < OMR_LENGTH(gpu_ioctl_types); i++)
			allow_if(filter, SCMP_SYS(ioctl),
				 has_bits(1, IOCTL_TYPE, gpu_ioctl_types[i] << _IOC_TYPESHIFT));
	}
	if (omr_sandbox_has_need(config, OMR_NEEDS_SCRATCH_DIR)) {
		add_calls(filter, SCMP_ACT_ALLOW, for_scratch_dir);
		allow_each(filter, SCMP_SYS(fcntl), 1, lock_commands, OMR_LENGTH(lock_commands));
	}
	/* setsid and setpgid stay denied, so tools stay in the group that the broker kills. */
	if (omr_sandbox_has_need(config, OMR_NEEDS_TOOLS)) {
		add_calls(filter, SCMP_ACT_ALLOW, for_tools);
		allow_if(filter, SCMP_SYS(clone),
			 has_bits(0, CLONE_THREAD | CLONE_PARENT | NEW_NAMESPACES, 0));
	}
	if (omr_sandbox_has_need(config, OMR_NEEDS_LISTENER))
		allow_local_sockets(filter);
}

/* Denies the named calls without asking the monitor, so that it logs no advice to allow them. */
static void deny_optional_calls(struct filter *filter, const char *names)
{
	struct scmp_arg_cmp new_process = has_bits(0, CLONE_THREAD, 0);

	add_calls(filter, SCMP_ACT_ERRNO(EPERM), names);
	if (strstr(names, "fork"))
		add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(clone), 1, &new_process);
}

/*
 * Makes pinning a thread by its id succeed and do nothing, as an error would make pthread_create()
 * fail. Drivers pin threads so, and only the monitor can tell such an id from another process's.
 */
static void ignore_pinning(struct filter *filter)
{
	struct scmp_arg_cmp by_number = {0, SCMP_CMP_NE, 0, 0};

	add(filter, SCMP_ACT_ERRNO(0), SCMP_SYS(sched_setaffinity), 1, &by_number);
}

static void add_rules(struct filter *filter, const struct omr_sandbox_config *config)
{
	struct omr_allow_rule rule = {0};

	/* The most lenient rules come first, as the first unconditional rule for a call wins. */
	while (omr_sandbox_next_rule(config, OMR_ALLOW_SYSCALL, &rule))
		add_calls(filter, SCMP_ACT_ALLOW, rule.value);
	if (OMR_SANITIZED)
		add_calls(filter, SCMP_ACT_ALLOW, OMR_SANITIZER_CALLS);
	allow_needs(filter, config);
	/*
	 * If libomp can list /dev/shm or /tmp, it makes a file there that is named by the process
	 * id. It may not remove that, and a later worker with the same id would try to for ever.
	 */
	allow_basics(filter,
		     filter->has_landlock || omr_sandbox_has_need(config, OMR_NEEDS_DRIVER));
	allow_if(filter, SCMP_SYS(sendmsg), equals(0, OMR_MONITOR_SOCKET));
	if (config->sandbox_needs->optional_calls)
		deny_optional_calls(filter, config->sandbox_needs->optional_calls);
	if (omr_sandbox_has_need(config, OMR_NEEDS_DRIVER) &&
	    filter->default_action != SCMP_ACT_NOTIFY)
		ignore_pinning(filter);
}

/* Builds and installs the filter. Returns 0, or a negative error number. */
static int load(const struct omr_sandbox_config *config, bool has_landlock, uint32_t default_action,
		int *notify_fd)
{
	struct filter filter = {.context = seccomp_init(default_action),
				.default_action = default_action,
				.has_landlock = has_landlock};

	if (!filter.context)
		return -ENOSYS;
	seccomp_attr_set(filter.context, SCMP_FLTATR_API_SYSRAWRC, true);
	seccomp_attr_set(filter.context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
	/* Without this, Linux before 5.16 slows kernels down with a guard against speculation. */
	seccomp_attr_set(filter.context, SCMP_FLTATR_CTL_SSB, true);
	add_rules(&filter, config);
	if (!filter.status)
		filter.status = seccomp_load(filter.context);
	*notify_fd = !filter.status && default_action == SCMP_ACT_NOTIFY
			     ? seccomp_notify_fd(filter.context)
			     : -1;
	seccomp_release(filter.context);
	return filter.status;
}

bool omr_seccomp_enforce(const struct omr_sandbox_config *config, bool has_landlock, int *notify_fd,
			 struct omr_error *err)
{
	int status;

	/* A process can have only one notification descriptor, and some containers take it. */
	if (omr_sandbox_has_need(config, OMR_NEEDS_DRIVER) &&
	    load(config, has_landlock, SCMP_ACT_NOTIFY, notify_fd) == 0)
		return true;
	status = load(config, has_landlock, SCMP_ACT_ERRNO(EPERM), notify_fd);
	return status == 0 ||
	       omr_fail(err, OMR_ERR_UNSUPPORTED,
			"seccomp is not available (%s), so clients' code could reach the network "
			"and other processes",
			strerror(-status));
}
