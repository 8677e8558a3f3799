/* Checks a real launch: builds the trial program for each architecture, and runs it. */
#include <string.h>

#include "client/cli/doctor/checks.h"

static void launch_on(struct omr_doctor *doctor, const char *architecture)
{
	struct omr_program_call trial = {
		.argv = (const char *[]){doctor->compiler.trial.text, NULL}, .preloaded = true};
	struct omr_error err;

	if (!omr_compiler_build_trial(&doctor->compiler, architecture, &err))
		omr_doctor_report(
			doctor, OMR_FAILED, "launch",
			"%s\nInstall what clang needs for that device (see gpus.md or spirv.md in the "
			"manual), and give any flags that find it with --compiler 'clang FLAGS'.",
			err.text);
	else if (!omr_run_program(&trial, &err))
		omr_doctor_report(doctor, OMR_FAILED, "launch",
				  "a trial program for %.64s failed:\n%s\n" OMR_ASK_ADMIN,
				  architecture, err.text);
	else
		omr_doctor_report(doctor, OMR_PASSED, "launch",
				  "a kernel for %s gave the right results on %s device%s",
				  architecture, trial.output,
				  strcmp(trial.output, "1") == 0 ? "" : "s");
}

void omr_check_launch(struct omr_doctor *doctor, uint64_t usable)
{
	const struct omr_device_list *devices = &doctor->link.devices;

	if (!doctor->connects || !doctor->trial_starts) {
		omr_doctor_report(doctor, OMR_SKIPPED, "launch",
				  "it needs the servers, and a compiler whose programs start");
		return;
	}
	for (size_t i = 0; i < devices->count; i++)
		if (omr_is_first_of_its_kind(devices, i) && (usable >> i & 1))
			launch_on(doctor, devices->at[i].device->architecture);
}
