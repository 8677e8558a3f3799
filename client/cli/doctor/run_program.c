#include "client/cli/doctor/run_program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/cli/preload.h"
#include "core/util/array.h"

/* These variables are meant for the user's own program, so the doctor's children lose them. */
static const char *const unwanted[] = {"LIBOMPTARGET_INFO",
				       "LIBOMPTARGET_PROFILE",
				       "LIBOMPTARGET_REMOTE_LOG",
				       "LIBOMPTARGET_REMOTE_REPORT",
				       "LIBOMPTARGET_REMOTE_REPORT_JSON",
				       "OMP_TARGET_OFFLOAD"};

static _Noreturn void exec_child(const struct omr_program_call *child, int output, int errors)
{
	struct omr_error err;

	dup2(output, STDOUT_FILENO);
	dup2(errors, STDERR_FILENO);
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
	for (size_t i = 0; i < OMR_LENGTH(unwanted); i++)
		unsetenv(unwanted[i]);
	if (child->setting)
		putenv((char *)child->setting);
	if (child->preloaded)
		putenv("LIBOMPTARGET_PLUGIN=remote");
	if (!child->preloaded || omr_preload_install(&err)) {
		execvp(child->argv[0], (char *const *)child->argv);
		omr_error_set_errno(&err, "cannot run %s", child->argv[0]);
	}
	fputs(err.text, stderr);
	_exit(EXIT_FAILURE);
}

static void read_and_close(int file, char *text, size_t size)
{
	ssize_t length = pread(file, text, size - 1, 0);

	if (length > 0 && text[length - 1] == '\n')
		length--;
	text[length > 0 ? length : 0] = '\0';
	close(file);
}

bool omr_run_program(struct omr_program_call *child, struct omr_error *err)
{
	int output = memfd_create("output", MFD_CLOEXEC),
	    errors = memfd_create("errors", MFD_CLOEXEC);
	pid_t pid = output < 0 || errors < 0 ? -1 : fork();
	int status = 0;
	bool ran;

	if (pid == 0)
		exec_child(child, output, errors);
	ran = (pid > 0 && waitpid(pid, &status, 0) == pid) ||
	      omr_fail_errno(err, "cannot run %s", child->argv[0]);
	read_and_close(output, child->output, sizeof(child->output));
	read_and_close(errors, child->errors, sizeof(child->errors));
	if (!ran || status == 0)
		return ran;
	if (child->errors[0])
		return omr_fail(err, OMR_ERR_SYSTEM, "%s", child->errors);
	if (WIFSIGNALED(status))
		return omr_fail(err, OMR_ERR_SYSTEM, "%s: %s", child->argv[0],
				strsignal(WTERMSIG(status)));
	return omr_fail(err, OMR_ERR_SYSTEM, "%s ended with status %d", child->argv[0],
			WEXITSTATUS(status));
}
