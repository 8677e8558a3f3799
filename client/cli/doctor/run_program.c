#include "client/cli/doctor/run_program.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "client/cli/preload.h"
#include "core/os/subprocess.h"

/* These variables are meant for the user's own program, so the doctor's children lose them. */
static const char *const unwanted[] = {"LIBOMPTARGET_INFO",
				       "LIBOMPTARGET_PROFILE",
				       "LIBOMPTARGET_REMOTE_LOG",
				       "LIBOMPTARGET_REMOTE_REPORT",
				       "LIBOMPTARGET_REMOTE_REPORT_JSON",
				       "OMP_TARGET_OFFLOAD",
				       NULL};

bool omr_run_program(struct omr_program_call *child, struct omr_error *err)
{
	struct omr_buffer output = {0};
	omr_argv changes = {0};
	char **environment = NULL;
	bool ok;

	/* A child that crashes must leave no core file. It inherits this limit. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
	ok = omr_argv_add_list(&changes, unwanted, err) &&
	     omr_argv_add(&changes, err, child->setting) &&
	     (!child->preloaded || omr_preload_settings(&changes, err)) &&
	     (environment = omr_subprocess_environment((const char *const *)changes.at, err)) &&
	     omr_subprocess_run(child->argv, environment, &output, &child->errors, err);
	if (ok) {
		size_t size = omr_buffer_size(&output);

		snprintf(child->output, sizeof(child->output), "%.*s", (int)size,
			 size ? omr_buffer_front(&output) : "");
	}
	free((void *)environment);
	omr_argv_free(&changes);
	omr_buffer_free(&output);
	return ok;
}
