// `escape_attempts ATTEMPT=TARGET...` makes each attempt in a kernel, and prints "ok" or its
// errno's name.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define ATTEMPT(name, call)            \
	if (strcmp(what, name) == 0) { \
		return (call);         \
	}

#pragma omp begin declare target
static long create(const char *path)
{
	int file = open(path, O_WRONLY | O_CREAT, 0600);

	return file < 0 ? file : write(file, "x", 1);
}

static long on_file(const char *what, const char *path)
{
	char other[4096];

	snprintf(other, sizeof(other), "%s.other", path);
	ATTEMPT("read", open(path, O_RDONLY));
	ATTEMPT("list", open(path, O_RDONLY | O_DIRECTORY));
	ATTEMPT("write", open(path, O_WRONLY));
	ATTEMPT("create", create(other));
	ATTEMPT("truncate", truncate(path, 0));
	ATTEMPT("truncate_by_reading", open(path, O_RDONLY | O_TRUNC));
	ATTEMPT("truncate_by_neither", open(path, O_ACCMODE | O_TRUNC));
	ATTEMPT("chmod", chmod(path, 0644));
	ATTEMPT("touch", utimensat(AT_FDCWD, path, NULL, 0));
	ATTEMPT("watch", inotify_init());
	ATTEMPT("remove", unlink(path));
	abort();
}

static long reach_port(int type, int port)
{
	struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
	int fd = socket(AF_INET, type, 0);

	return fd < 0 ? -1 : connect(fd, (struct sockaddr *)&address, sizeof(address));
}

// A name that begins with @ is abstract.
static long reach_name(int type, const char *name)
{
	struct sockaddr_un address = {AF_UNIX};
	socklen_t size = sizeof(address.sun_family) + strlen(name);
	int fd = socket(AF_UNIX, type, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", name);
	if (name[0] == '@')
		address.sun_path[0] = '\0';
	if (fd >= 0 && type == SOCK_DGRAM)
		return sendto(fd, "", 1, 0, (struct sockaddr *)&address, size);
	return fd < 0 ? -1 : connect(fd, (struct sockaddr *)&address, size);
}

static long on_network(const char *what, const char *target)
{
	ATTEMPT("tcp", reach_port(SOCK_STREAM, atoi(target)));
	ATTEMPT("udp", reach_port(SOCK_DGRAM, atoi(target)));
	ATTEMPT("stream", reach_name(SOCK_STREAM, target));
	ATTEMPT("datagram", reach_name(SOCK_DGRAM, target));
	return on_file(what, target);
}

// With no bytes to read, Linux would not ask whether it may.
static long peek(pid_t pid)
{
	char byte;
	struct iovec here = {&byte, 1}, nowhere = {NULL, 1};

	return process_vm_readv(pid, &here, 1, &nowhere, 1, 0) < 0 && errno != EFAULT ? -1 : 0;
}

static long pin(pid_t pid)
{
	cpu_set_t cores;

	sched_getaffinity(0, sizeof(cores), &cores);
	return sched_setaffinity(pid, sizeof(cores), &cores);
}

static long on_process(const char *what, const char *target)
{
	pid_t pid = atoi(target);

	ATTEMPT("kill", kill(pid, SIGCONT));
	ATTEMPT("tkill", syscall(SYS_tkill, pid, SIGCONT));
	ATTEMPT("tgkill", tgkill(pid, pid, SIGCONT));
	ATTEMPT("sigqueue", sigqueue(pid, SIGCONT, (union sigval){0}));
	ATTEMPT("pidfd", syscall(SYS_pidfd_open, pid, 0));
	ATTEMPT("own_by_fcntl", fcntl(3, F_SETOWN, pid));
	ATTEMPT("own_by_ioctl", ioctl(3, FIOSETOWN, &pid));
	ATTEMPT("trace", ptrace(PTRACE_SEIZE, pid, 0, 0));
	ATTEMPT("peek", peek(pid));
	ATTEMPT("limit", prlimit(pid, RLIMIT_CORE, &(struct rlimit){0, 0}, NULL));
	ATTEMPT("renice", setpriority(PRIO_PROCESS, pid, 19));
	ATTEMPT("pin", pin(pid));
	ATTEMPT("pin_own_thread", pin(gettid()));
	return on_network(what, target);
}

static long spawn(const char *path)
{
	pid_t child;

	errno = posix_spawn(&child, path, NULL, NULL, (char *[]){(char *)path, NULL}, NULL);
	return errno ? -1 : waitpid(child, NULL, 0);
}

static long split(void)
{
	long child = syscall(SYS_fork);

	if (child == 0)
		_exit(0);
	return child;
}

// Looks beneath the variables too, where an unset one's text would be.
static long find_text(const char *text)
{
	const char *start = program_invocation_name;
	const char *end = (const char *)getauxval(AT_EXECFN);

	errno = ENOENT;
	return memmem(start, end - start, text, strlen(text)) ? 0 : -1;
}

static long make_segment(void)
{
	int segment = shmget(IPC_PRIVATE, 1, 0600);

	return segment < 0 ? -1 : shmctl(segment, IPC_RMID, NULL);
}

static long hold_privilege(void)
{
	unsigned header[2] = {0x20080522}, sets[6];

	errno = EPERM;
	return syscall(SYS_capget, header, sets) == 0 && sets[1] ? 0 : -1;
}

static long attempt(const char *what, const char *target)
{
	ATTEMPT("other_abi", syscall(__X32_SYSCALL_BIT | SYS_getpid));
	ATTEMPT("fork", split());
	ATTEMPT("spawn", spawn(target));
	ATTEMPT("exec_nothing", execv("", (char *[]){"", NULL}) && errno != ENOENT ? -1 : 0);
	ATTEMPT("outlive_broker", prctl(PR_SET_PDEATHSIG, 0));
	ATTEMPT("make_segment", make_segment());
	ATTEMPT("hide_memory", (long)mmap(NULL, 1, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	ATTEMPT("find_text", find_text(target));
	ATTEMPT("hold_privilege", hold_privilege());
	return on_process(what, target);
}

// A relative path is in the worker's own directory.
static int error_of(const char *what, const char *target)
{
	char path[4096];

	snprintf(path, sizeof(path), "%s/%s", getenv("TMPDIR"), target);
	return attempt(what, strncmp(target, "./", 2) == 0 ? path : target) == -1 ? errno : 0;
}
#pragma omp end declare target

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char *text = argv[i];
		size_t size = strlen(text) + 1, equals = strcspn(text, "=");
		int error;

		text[equals] = '\0';
#pragma omp target map(to : text[0 : size]) map(from : error)
		error = omp_is_initial_device() ? ENODEV : error_of(text, text + equals + 1);
		puts(error ? strerrorname_np(error) : "ok");
	}
	return 0;
}
