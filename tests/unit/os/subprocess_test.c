/* Starting other programs: what they inherit, what they report, and what their parent sees. */
#include "core/os/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/unit.h"

#define SHELL(script) ((const char *[]){"sh", "-c", script, NULL})

static void assert_reads(int descriptor, const char *expected)
{
	struct omr_buffer text = {0};

	while (omr_buffer_read(&text, descriptor))
		continue;
	assert_true(omr_buffer_append(&text, "", 1));
	assert_string_equal(omr_buffer_front(&text), expected);
	omr_buffer_free(&text);
	close(descriptor);
}

static void much_standard_error_before_the_output_does_not_block(void **state UNUSED)
{
	struct omr_buffer output = {0};
	struct omr_text errors;

	assert_true(omr_subprocess_run(SHELL("yes | head -c 2000000 >&2; yes | head -c 3000000"),
				       NULL, &output, &errors, NULL));
	assert_int_equal(omr_buffer_size(&output), 3000000);
	assert_memory_equal(errors.text, "y\ny\n", 4);
	omr_buffer_free(&output);
}

static void assert_fails(const char *const *argv, const char *message)
{
	struct omr_error err;

	assert_false(omr_subprocess_run(argv, NULL, NULL, NULL, &err));
	assert_string_equal(err.text, message);
	assert_int_equal(waitpid(-1, NULL, __WALL | WNOHANG), -1);
}

static void a_failure_gives_standard_error_or_else_the_status(void **state UNUSED)
{
	assert_fails(SHELL("echo one >&2; echo two >&2; exit 3"), "one\ntwo");
	assert_fails(SHELL("exit 3"), "sh ended with status 3");
	assert_fails(SHELL("kill -KILL $$"), "sh: Killed");
	assert_fails((const char *[]){"/absent", NULL},
		     "cannot run /absent: No such file or directory");
}

static void ignored_and_blocked_signals_are_not_inherited(void **state UNUSED)
{
	sigset_t blocked;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGTERM);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	signal(SIGTERM, SIG_IGN);
	assert_fails(SHELL("kill -TERM $$"), "sh: Terminated");
	signal(SIGTERM, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &blocked, NULL);
}

static void changes_set_and_remove_whole_names(void **state UNUSED)
{
	struct omr_text errors;
	char **environment;

	setenv("A", "old", 1);
	setenv("B", "old", 1);
	setenv("BB", "old", 1);
	environment = omr_subprocess_environment((const char *[]){"A=new", "B", "C=c", NULL}, NULL);
	assert_true(omr_subprocess_run(SHELL("echo $A ${B-unset} $BB $C >&2"), environment, NULL,
				       &errors, NULL));
	assert_string_equal(errors.text, "new unset old c");
	free((void *)environment);
}

static void descriptors_may_trade_places(void **state UNUSED)
{
	struct omr_subprocess process = {.argv = SHELL("echo out; echo in >&0"),
					 .descriptor_count = 2};
	int ends[2], input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	pid_t child;

	/* The child's descriptor 1 comes from our 0, which its own descriptor 0 replaces. */
	assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
	dup2(ends[1], STDIN_FILENO);
	close(ends[1]);
	process.descriptors[0] = open("/dev/null", O_WRONLY | O_CLOEXEC);
	process.descriptors[1] = STDIN_FILENO;
	child = omr_subprocess_start(&process, NULL);
	dup2(input, STDIN_FILENO);
	close(input);
	close(process.descriptors[0]);
	assert_reads(ends[0], "out\n");
	assert_int_equal(waitpid(child, NULL, 0), child);
}

static void assert_detached_process_is_unseen(void)
{
	struct omr_subprocess process = {.argv = SHELL("echo ran"), .descriptor_count = 2};
	struct omr_error err;
	sigset_t signals;
	int ends[2];

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
	process.descriptors[0] = OMR_DEV_NULL;
	process.descriptors[1] = ends[1];
	assert_true(omr_subprocess_detach(&process, NULL));
	process.path = "/absent";
	assert_false(omr_subprocess_detach(&process, &err));
	assert_string_equal(err.text, "cannot run /absent: No such file or directory");
	close(ends[1]);
	assert_reads(ends[0], "ran\n");
	assert_int_equal(wait(NULL), -1);
	assert_int_equal(errno, ECHILD);
	waitpid(-1, NULL, __WALL); /* the intermediate child, if it stayed */
	assert_int_equal(sigtimedwait(&signals, NULL, &(struct timespec){0}), -1);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

static void a_detached_process_is_unseen(void **state UNUSED)
{
	assert_detached_process_is_unseen();
}

static void a_detached_process_is_unseen_by_a_subreaper(void **state UNUSED)
{
	assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
	assert_detached_process_is_unseen();
	prctl(PR_SET_CHILD_SUBREAPER, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(much_standard_error_before_the_output_does_not_block),
		cmocka_unit_test(a_failure_gives_standard_error_or_else_the_status),
		cmocka_unit_test(ignored_and_blocked_signals_are_not_inherited),
		cmocka_unit_test(changes_set_and_remove_whole_names),
		cmocka_unit_test(descriptors_may_trade_places),
		cmocka_unit_test(a_detached_process_is_unseen),
		cmocka_unit_test(a_detached_process_is_unseen_by_a_subreaper),
	};

	alarm(120); /* turns a deadlock into a failure */
	return cmocka_run_group_tests(tests, NULL, NULL);
}
