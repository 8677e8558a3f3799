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

/* Memory, time, its own threads and signals, and descriptors that it has. */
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

/* Landlock judges those that take a path. */
static const char for_drivers[] =
	"epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_wait eventfd eventfd2 fadvise64 "
	"fstatfs getpriority mlock mlock2 mmap munlock pipe pipe2 statfs timerfd_create "
	"timerfd_settime";
static const char for_folders[] =
	"creat fallocate fdatasync flock link linkat mkdir mkdirat rename renameat renameat2 "
	"rmdir umask unlink unlinkat";
static const char for_tools[] = "chdir execve fchdir fork getpgrp pipe pipe2 vfork wait4 waitid";
static const char for_listeners[] = "bind listen setsockopt";
static const char for_sanitizers[] = "clone getdents mmap pipe pipe2 prctl ptrace wait4";

/* Their arguments are out of a filter's sight. libc falls back on older calls. */
static const char as_if_missing[] = "clone3 openat2";
/* Landlock does not judge these. Linkers try them, and can do without. */
static const char refused_quietly[] = "chmod fchmod fchmodat utimensat";

static const unsigned fcntl_commands[] = {
	F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_ADD_SEALS, F_GET_SEALS,
};
static const unsigned lock_commands[] = {F_GETLK, F_SETLK, F_SETLKW};
static const unsigned prctl_options[] = {
	PR_GET_NAME, PR_SET_NAME, PR_GET_DUMPABLE, PR_CAPBSET_READ, PR_SET_TIMERSLACK, PR_SET_VMA,
};
/* NVIDIA's unified memory and its driver, AMD's KFD, DRM, dma-buf, and WSL's GPU. */
static const unsigned gpu_ioctl_types[] = {0, 'F', 'K', 'd', 'b', 'G'};

struct filter {
	scmp_filter_ctx context;
	uint32_t refusal;
	bool settled[CALL_NUMBERS]; /* whatever its arguments are */
	int status;		    /* of the first failure */
};

static void add(struct filter *filter, uint32_t action, int call, unsigned count,
		const struct scmp_arg_cmp *conditions)
{
	if (filter->status || call < 0 || call >= CALL_NUMBERS || filter->settled[call])
		return;
	filter->settled[call] = count == 0;
	if (action != filter->refusal)
		filter->status =
			seccomp_rule_add_array(filter->context, action, call, count, conditions);
}

/* A name that is newer than libseccomp is left out. */
static void settle(struct filter *filter, uint32_t action, const char *names)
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

/* For an int, of which Linux ignores the register's upper half. */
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

/* Older Landlock lets O_TRUNC empty a file that is opened to read, or for neither way. */
static void allow_opening(struct filter *filter, int call, unsigned flags)
{
	allow_if(filter, call, has_bits(flags, O_ACCMODE | O_TRUNC, O_RDONLY));
	allow_if(filter, call, has_bits(flags, O_ACCMODE, O_WRONLY));
	allow_if(filter, call, has_bits(flags, O_ACCMODE, O_RDWR));
}

static void allow_basics(struct filter *filter)
{
	uint32_t self = (uint32_t)getpid();
	struct scmp_arg_cmp is_terminal = equals(1, TCGETS);

	settle(filter, SCMP_ACT_ALLOW, for_all);
	settle(filter, SCMP_ACT_ERRNO(ENOSYS), as_if_missing);
	settle(filter, SCMP_ACT_ERRNO(EPERM), refused_quietly);
	allow_opening(filter, SCMP_SYS(open), 1);
	allow_opening(filter, SCMP_SYS(openat), 2);
	/* Shared memory with no file can be kept where the warden does not see it. */
	allow_if(filter, SCMP_SYS(mmap), has_bits(3, MAP_SHARED, 0));
	allow_if(filter, SCMP_SYS(mmap), has_bits(3, MAP_SHARED | MAP_ANONYMOUS, MAP_SHARED));
	allow_if(filter, SCMP_SYS(clone), has_bits(0, CLONE_THREAD | NEW_NAMESPACES, CLONE_THREAD));
	allow_if(filter, SCMP_SYS(kill), equals(0, self));
	allow_if(filter, SCMP_SYS(tgkill), equals(0, self));
	allow_if(filter, SCMP_SYS(prlimit64), equals(0, 0));
	allow_if(filter, SCMP_SYS(sched_setaffinity), (struct scmp_arg_cmp){0, SCMP_CMP_EQ, 0, 0});
	allow_if(filter, SCMP_SYS(sendto), equals(0, OMR_SHM_SOCKET));
	add(filter, SCMP_ACT_ERRNO(ENOTTY), SCMP_SYS(ioctl), 1, &is_terminal);
	/* Not those that aim a signal at a process. */
	allow_each(filter, SCMP_SYS(fcntl), 1, fcntl_commands, OMR_LENGTH(fcntl_commands));
	allow_each(filter, SCMP_SYS(prctl), 0, prctl_options, OMR_LENGTH(prctl_options));
}

/* A socket of this kind cannot send to an address without connecting. */
static void allow_local_sockets(struct filter *filter)
{
	const struct scmp_arg_cmp packets[] = {equals(0, AF_UNIX),
					       has_bits(1, SOCKET_TYPE, SOCK_SEQPACKET)};

	add(filter, SCMP_ACT_ALLOW, SCMP_SYS(socket), OMR_LENGTH(packets), packets);
	settle(filter, SCMP_ACT_ALLOW, for_listeners);
	/* A listener unlinks its name before it binds, and libcuda gives up on any other error. */
	settle(filter, SCMP_ACT_ERRNO(ENOENT), "unlink");
}

static void allow_needs(struct filter *filter, const struct omr_sandbox_config *confinement)
{
	if (omr_sandbox_has_need(confinement, OMR_NEEDS_DRIVER)) {
		settle(filter, SCMP_ACT_ALLOW, for_drivers);
		for (size_t i = 0; i < OMR_LENGTH(gpu_ioctl_types); i++)
			allow_if(filter, SCMP_SYS(ioctl),
				 has_bits(1, IOCTL_TYPE, gpu_ioctl_types[i] << _IOC_TYPESHIFT));
	}
	if (omr_sandbox_has_need(confinement, OMR_NEEDS_SCRATCH_DIR)) {
		settle(filter, SCMP_ACT_ALLOW, for_folders);
		allow_each(filter, SCMP_SYS(fcntl), 1, lock_commands, OMR_LENGTH(lock_commands));
	}
	/* Without setsid and setpgid, they stay in the process group that the broker kills. */
	if (omr_sandbox_has_need(confinement, OMR_NEEDS_TOOLS)) {
		settle(filter, SCMP_ACT_ALLOW, for_tools);
		allow_if(filter, SCMP_SYS(clone),
			 has_bits(0, CLONE_THREAD | CLONE_PARENT | NEW_NAMESPACES, 0));
	}
	if (omr_sandbox_has_need(confinement, OMR_NEEDS_LISTENER))
		allow_local_sockets(filter);
}

/* Refuses these without asking the warden, so that it logs no advice to allow them. */
static void refuse_optional_calls(struct filter *filter, const char *names)
{
	struct scmp_arg_cmp new_process = has_bits(0, CLONE_THREAD, 0);

	settle(filter, SCMP_ACT_ERRNO(EPERM), names);
	if (strstr(names, "fork"))
		add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(clone), 1, &new_process);
}

/*
 * Drivers pin their threads by number, which a filter cannot tell from another process's; the
 * warden can. Without it the call does nothing, since pthread_create() would fail on an error.
 */
static void ignore_pinning(struct filter *filter)
{
	struct scmp_arg_cmp by_number = {0, SCMP_CMP_NE, 0, 0};

	add(filter, SCMP_ACT_ERRNO(0), SCMP_SYS(sched_setaffinity), 1, &by_number);
}

static void add_rules(struct filter *filter, const struct omr_sandbox_config *confinement)
{
	struct omr_allow_rule allowance;
	const char *rest = NULL;

	/* From the most lenient to the least, as the first to settle a call wins. */
	while (omr_sandbox_next_rule(confinement, OMR_ALLOW_SYSCALL, &rest, &allowance))
		settle(filter, SCMP_ACT_ALLOW, allowance.value);
	if (OMR_SANITIZED)
		settle(filter, SCMP_ACT_ALLOW, for_sanitizers);
	allow_needs(filter, confinement);
	allow_basics(filter);
	allow_if(filter, SCMP_SYS(sendmsg), equals(0, OMR_MONITOR_SOCKET));
	if (confinement->sandbox_needs->optional_calls)
		refuse_optional_calls(filter, confinement->sandbox_needs->optional_calls);
	if (omr_sandbox_has_need(confinement, OMR_NEEDS_DRIVER) &&
	    filter->refusal != SCMP_ACT_NOTIFY)
		ignore_pinning(filter);
}

/* Gives 0, or an error number below it. */
static int load(const struct omr_sandbox_config *confinement, uint32_t refusal, int *listener)
{
	struct filter filter = {.context = seccomp_init(refusal), .refusal = refusal};

	if (!filter.context)
		return -ENOSYS;
	seccomp_attr_set(filter.context, SCMP_FLTATR_API_SYSRAWRC, true);
	seccomp_attr_set(filter.context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
	/* Or Linux before 5.16 would slow every kernel down with a guard against speculation. */
	seccomp_attr_set(filter.context, SCMP_FLTATR_CTL_SSB, true);
	add_rules(&filter, confinement);
	if (!filter.status)
		filter.status = seccomp_load(filter.context);
	*listener = !filter.status && refusal == SCMP_ACT_NOTIFY ? seccomp_notify_fd(filter.context)
								 : -1;
	seccomp_release(filter.context);
	return filter.status;
}

bool omr_seccomp_enforce(const struct omr_sandbox_config *confinement, int *listener,
			 struct omr_error *err)
{
	int status;

	/* A process can have only one listener, and some containers have taken it. */
	if (omr_sandbox_has_need(confinement, OMR_NEEDS_DRIVER) &&
	    load(confinement, SCMP_ACT_NOTIFY, listener) == 0)
		return true;
	status = load(confinement, SCMP_ACT_ERRNO(EPERM), listener);
	return status == 0 ||
	       omr_fail(err, OMR_ERR_UNSUPPORTED,
			"seccomp is not available (%s), so clients' code could reach the network "
			"and other processes",
			strerror(-status));
}
