#include "client/runtime/session/fatal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "client/runtime/debug/call_site.h"
#include "client/runtime/session/session.h"
#include "core/os/stderr.h"

#define STOCK_FAILURE \
	"omptarget fatal error 1: failure of target construct while offloading is mandatory"

atomic_bool omr_exit_has_begun;

static _Atomic pid_t failing_thread;

bool omr_fatal_in_progress(void)
{
	return failing_thread;
}

/* Returns only in the first thread that fails. Any other blocks until the program has ended. */
static void lock_fatal_error(void)
{
	pid_t none = 0, self = gettid();

	omr_thread.in_library = true;
	if (atomic_compare_exchange_strong(&failing_thread, &none, self))
		return;
	/* A handler for our abort() has offloaded again. */
	if (failing_thread == self)
		syscall(SYS_exit_group, EXIT_FAILURE);
	for (;;)
		pause();
}

/* Has the report printed first, so that the error is the last thing on the screen. */
static void close_reporter(void)
{
	struct omr_client_session *session = omr_session_current();

	if (session && session->process == getpid())
		omr_stats_close(&session->stats);
}

static _Noreturn void report_and_abort(const struct omr_error *failure)
{
	struct omr_error copy = *failure, *err = &copy;
	char line[sizeof(err->text)];
	const char *rest = err->text;

	omr_call_site_resolve(err->text, sizeof(err->text));
	omr_call_site_resolve(err->where, sizeof(err->where));
	if (err->cause == OMR_ERR_MAPPING) {
		size_t length = strcspn(rest, "\n");

		snprintf(line, sizeof(line), "%.*s", (int)length, rest);
		omr_print_stderr("omptarget message: ", line);
		rest += length + (rest[length] != '\0');
	}
	if (*rest)
		omr_print_notice("%s", rest);
	snprintf(line, sizeof(line), "%s%s" STOCK_FAILURE, err->where, err->where[0] ? ": " : "");
	omr_print_stderr("", line);
	abort();
}

void omr_fatal(const struct omr_error *err)
{
	lock_fatal_error();
	/* What the program printed before the failure is often the best clue to it. */
	if (ftrylockfile(stdout) == 0) {
		fflush(stdout);
		funlockfile(stdout);
	}
	/* exit() was about to write out the program's files, and abort() would not. */
	if (omr_exit_has_begun)
		fcloseall();
	close_reporter();
	report_and_abort(err);
}

void omr_fatal_signal_safe(const struct omr_error *err)
{
	lock_fatal_error();
	report_and_abort(err);
}
