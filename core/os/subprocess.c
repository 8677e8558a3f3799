#include "core/os/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"

/*
 * Marks code that shares the caller's memory but runs in none of its threads. Such code makes bare
 * system calls, because sanitizers and the library itself interpose on the C library's functions.
 */
#define NO_SANITIZE __attribute__((no_sanitize("address", "thread", "undefined")))

enum {
	STACK_SIZE = 64 << 10,
	ERRORS_KEPT = 1500, /* leaves room in an error for the caller's context and remedy */
};

/* clone() under the name that sanitizers do not mistake for a fork. */
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

/* The memory that the caller shares with the child and the intermediate child. */
struct startup {
	char child_stack[STACK_SIZE], intermediate_stack[STACK_SIZE];
	const struct omr_subprocess *process;
	bool detached, intermediate_stays;
	_Atomic int
		pending; /* a futex: 1 until an intermediate child that stays has done its work */
	int error;	 /* errno, if the process did not start */
};

/* Copies every descriptor out of the way first, so that no dup2() overwrites a later source. */
NO_SANITIZE static bool install_descriptors(const struct omr_subprocess *process)
{
	int count = process->descriptor_count;
	long copies[OMR_MAX_CHILD_DESCRIPTORS];

	for (int n = 0; n < count; n++) {
		long source = process->descriptors[n];

		if (source == OMR_INHERIT)
			continue;
		if (source == OMR_DEV_NULL)
			source = syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDONLY | O_CLOEXEC);
		if (source < 0 ||
		    (copies[n] = syscall(SYS_fcntl, source, F_DUPFD_CLOEXEC, count)) < 0)
			return false;
	}
	for (int n = 0; n < count; n++)
		if (process->descriptors[n] != OMR_INHERIT && syscall(SYS_dup2, copies[n], n) < 0)
			return false;
	return true;
}

NO_SANITIZE static int exec_child(void *argument)
{
	static const uint64_t default_action[4], no_signals; /* in the kernel's layouts */
	struct startup *startup = argument;
	const struct omr_subprocess *process = startup->process;
	char *const *environment = process->environment ? process->environment : environ;

	syscall(process->keeps_terminal ? SYS_setpgid : SYS_setsid, 0, 0);
	if (!startup->detached)
		syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGTERM);
	for (int number = 1; number < NSIG; number++)
		syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof(no_signals));
	if (!process->blocks_signals)
		syscall(SYS_rt_sigprocmask, SIG_SETMASK, &no_signals, NULL, sizeof(no_signals));
	if (install_descriptors(process)) {
		if (process->path)
			syscall(SYS_execve, process->path, process->argv, environment);
		else
			execvpe(process->argv[0], (char *const *)process->argv, environment);
	}
	startup->error = errno;
	return EXIT_FAILURE;
}

/* Returns the child's pid once it has called exec or has failed to, or else -1. */
NO_SANITIZE static pid_t clone_child(struct startup *startup)
{
	pid_t child = __clone(exec_child, startup->child_stack + STACK_SIZE,
			      CLONE_VM | CLONE_VFORK | SIGCHLD, startup);

	if (child < 0)
		startup->error = errno;
	return child;
}

NO_SANITIZE static int intermediate_child(void *argument)
{
	struct startup *startup = argument;
	pid_t child = clone_child(startup);

	if (startup->intermediate_stays && child > 0) {
		omr_close_from(0);
		startup->pending = 0;
		syscall(SYS_futex, &startup->pending, FUTEX_WAKE, 1);
		syscall(SYS_wait4, child, NULL, 0, NULL);
	}
	return 0;
}

/*
 * Starts the process through an intermediate child with no exit signal, which wait() overlooks.
 * (The process itself cannot be such a child, because exec restores the signal.) The intermediate
 * child exits at once and leaves the process to init, unless the caller would adopt the orphan.
 */
static pid_t clone_intermediate_child(struct startup *startup)
{
	int subreaper = 0, flags;
	pid_t child;

	prctl(PR_GET_CHILD_SUBREAPER, &subreaper);
	startup->pending = startup->intermediate_stays = subreaper || getpid() == 1;
	/* Valgrind allows a child that shares memory only with CLONE_VFORK. */
	flags = CLONE_VM | (startup->intermediate_stays ? CLONE_CHILD_CLEARTID : CLONE_VFORK);
	child = __clone(intermediate_child, startup->intermediate_stack + STACK_SIZE, flags,
			startup, NULL, NULL, &startup->pending);
	if (child < 0)
		startup->error = errno;
	while (child > 0 && startup->pending)
		syscall(SYS_futex, &startup->pending, FUTEX_WAIT, 1, NULL);
	return child;
}

static pid_t start(const struct omr_subprocess *process, bool detached, struct omr_error *err)
{
	const char *name = process->path ? process->path : process->argv[0];
	struct startup *startup = mmap(NULL, sizeof(*startup), PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	sigset_t all, before;
	pid_t child;

	if (startup == MAP_FAILED) {
		omr_error_set_errno(err, "cannot run %s", name);
		return -1;
	}
	startup->process = process;
	startup->detached = detached;
	/* The caller's signal handlers must not run in the children. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	child = detached ? clone_intermediate_child(startup) : clone_child(startup);
	if (child > 0 && (startup->error || (detached && !startup->intermediate_stays)))
		waitpid(child, NULL, __WALL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (startup->error) {
		errno = startup->error;
		omr_error_set_errno(err, "cannot run %s", name);
		child = -1;
	}
	if (child < 0 || !startup->intermediate_stays)
		munmap(startup, sizeof(*startup));
	return child;
}

pid_t omr_subprocess_start(const struct omr_subprocess *process, struct omr_error *err)
{
	return start(process, false, err);
}

bool omr_subprocess_detach(const struct omr_subprocess *process, struct omr_error *err)
{
	return start(process, true, err) > 0;
}

/* Runs a process whose outputs are files, and reads them once it has exited. */
static bool run(const struct omr_subprocess *process, struct omr_buffer *output,
		struct omr_text *errors, struct omr_error *err)
{
	pid_t child = omr_subprocess_start(process, err);
	const char *name = process->argv[0];
	ssize_t length;
	int status;

	if (child < 0)
		return false;
	if (waitpid(child, &status, 0) != child)
		return omr_fail_errno(err, "cannot run %s", name);
	lseek(process->descriptors[STDOUT_FILENO], 0, SEEK_SET);
	while (output && omr_buffer_read(output, process->descriptors[STDOUT_FILENO]))
		continue;
	length = pread(process->descriptors[STDERR_FILENO], errors->text, ERRORS_KEPT, 0);
	if (length > 0 && errors->text[length - 1] == '\n')
		length--;
	errors->text[length > 0 ? length : 0] = '\0';
	if (status == 0)
		return true;
	if (errors->text[0])
		return omr_fail(err, OMR_ERR_SYSTEM, "%s", errors->text);
	if (WIFSIGNALED(status))
		return omr_fail(err, OMR_ERR_SYSTEM, "%s: %s", name, strsignal(WTERMSIG(status)));
	return omr_fail(err, OMR_ERR_SYSTEM, "%s ended with status %d", name, WEXITSTATUS(status));
}

bool omr_subprocess_run(const char *const *argv, char *const *environment,
			struct omr_buffer *output, struct omr_text *errors, struct omr_error *err)
{
	/* Files take any amount in any order, whereas a full pipe would block the command. */
	int files[] = {memfd_create("output", MFD_CLOEXEC), memfd_create("errors", MFD_CLOEXEC)};
	struct omr_subprocess process = {.argv = argv,
					 .environment = environment,
					 .descriptors = {OMR_DEV_NULL, files[0], files[1]},
					 .descriptor_count = 3};
	bool ok = files[0] >= 0 && files[1] >= 0
			  ? run(&process, output, errors ? errors : &(struct omr_text){""}, err)
			  : omr_fail_errno(err, "cannot run %s", argv[0]);

	omr_close_all(files, OMR_LENGTH(files));
	return ok;
}

static bool is_changed(const char *variable, const char *const *changes)
{
	for (; *changes; changes++) {
		size_t length = strcspn(*changes, "=");

		if (strncmp(variable, *changes, length) == 0 && variable[length] == '=')
			return true;
	}
	return false;
}

char **omr_subprocess_environment(const char *const *changes, struct omr_error *err)
{
	OMR_ARRAY(char *) list = {0};
	bool ok = true;

	for (char **variable = environ; ok && variable && *variable; variable++)
		ok = is_changed(*variable, changes) || omr_array_push(&list, *variable, err);
	for (; ok && *changes; changes++)
		ok = !strchr(*changes, '=') || omr_array_push(&list, (char *)*changes, err);
	if (ok && omr_array_push(&list, NULL, err))
		return list.at;
	free((void *)list.at);
	return NULL;
}
