/* Interposes on every way to exit or exec, to wait first for the work that is still queued. */
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/runtime/api/entry.h"
#include "client/runtime/preload/interpose.h"
#include "client/runtime/session/exit_watch.h"
#include "client/runtime/session/fatal.h"
#include "client/runtime/session/sync.h"

/* Registers a destructor for C++'s thread_local. exit() runs these before any exit handler. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);

OMR_INTERPOSE(exit)
OMR_INTERPOSE(_exit)

static void finish_normal_exit(int status, void *unused)
{
	(void)status, (void)unused;
	omr_api_unregister_all();
	omr_sync_for_exit(OMR_EXIT_NORMAL);
}

/* Registers a handler that runs after all libraries' destructors, since those may yet offload. */
__attribute__((destructor)) static void finish_last(void)
{
	on_exit(finish_normal_exit, NULL);
}

static void on_return_from_main(void *unused)
{
	(void)unused;
	omr_exit_has_begun = true;
}

/* Notices main()'s return through a thread destructor, which runs ahead of every exit handler. */
__attribute__((constructor)) static void watch_main_thread(void)
{
	if (gettid() == getpid())
		__cxa_thread_atexit_impl(on_return_from_main, NULL, &omr_exit_has_begun);
}

OMR_EXPORT void exit(int status)
{
	omr_exit_has_begun = true;
	next_exit()(status);
	abort();
}

OMR_EXPORT void _exit(int status)
{
	omr_exit_finish_quickly();
	next__exit()(status);
	abort();
}

OMR_EXPORT void _Exit(int status)
{
	_exit(status);
}

#define EXEC(...) OMR_WRAP(omr_sync_for_exit(OMR_EXIT_EXEC), int, __VA_ARGS__)

EXEC(execv, (const char *path, char *const argv[]), path, argv)
EXEC(execvp, (const char *file, char *const argv[]), file, argv)
EXEC(execve, (const char *path, char *const argv[], char *const envp[]), path, argv, envp)
EXEC(execvpe, (const char *file, char *const argv[], char *const envp[]), file, argv, envp)
EXEC(fexecve, (int file, char *const argv[], char *const envp[]), file, argv, envp)
#if __GLIBC_PREREQ(2, 34)
EXEC(execveat, (int directory, const char *path, char *const argv[], char *const envp[], int flags),
     directory, path, argv, envp, flags)
#endif

/* The C library's execl() and its like would bypass our execve(), and cannot be wrapped. */

static size_t count_words(const char *word, va_list rest)
{
	size_t count = 0;
	va_list copy;

	va_copy(copy, rest);
	for (; word; word = va_arg(copy, const char *))
		count++;
	va_end(copy);
	return count;
}

static int exec_list(__typeof__(execve) *exec, const char *file, const char *first, va_list rest,
		     bool environment_follows)
{
	size_t count = count_words(first, rest);
	char *argv[count + 1];

	argv[0] = (char *)first;
	for (size_t i = 1; i <= count; i++)
		argv[i] = va_arg(rest, char *);
	return exec(file, argv, environment_follows ? va_arg(rest, char **) : environ);
}

#define EXEC_LIST(name, exec, environment_follows)                                \
	OMR_EXPORT int name(const char *file, const char *first, ...)             \
	{                                                                         \
		va_list rest;                                                     \
		int result;                                                       \
                                                                                  \
		va_start(rest, first);                                            \
		result = exec_list(exec, file, first, rest, environment_follows); \
		va_end(rest);                                                     \
		return result;                                                    \
	}

EXEC_LIST(execl, execve, false)
EXEC_LIST(execle, execve, true)
EXEC_LIST(execlp, execvpe, false)
