/* A real launch: the trial program, built for each kind of device and run on all of that kind. */
#include <string.h>

#include "client/cli/doctor/checks.h"

static void launch_on(struct omr_examination *exam, const char *architecture)
{
	struct omr_subprocess trial = {.argv = (const char *[]){exam->compiler.trial.text, NULL},
				       .preloaded = true};
	struct omr_error err;

	if (!omr_compiler_build_trial(&exam->compiler, architecture, &err)) {
		omr_error_append(
			&err,
			"\nInstall what clang needs for that device (see gpus.md or spirv.md in the "
			"manual), and give any flags that find it with --compiler 'clang FLAGS'.");
	} else if (!omr_subprocess_run(&trial, &err)) {
		omr_error_prepend(&err, "a trial program for %.64s failed:\n", architecture);
		omr_error_append(&err, "\n" OMR_ASK_ADMIN);
	} else {
		omr_check_passes(
			OMR_CHECK_LAUNCH, "a kernel for %s gave the right results on %s device%s",
			architecture, trial.output, strcmp(trial.output, "1") == 0 ? "" : "s");
		return;
	}
	omr_check_fails(&exam->findings, OMR_CHECK_LAUNCH, &err);
}

void omr_examine_launch(struct omr_examination *exam, uint64_t devices)
{
	const struct omr_offers *offers = &exam->link.offers;

	if (!exam->connects || !exam->trial_starts) {
		omr_check_is_skipped(&exam->findings, OMR_CHECK_LAUNCH,
				     "it needs the servers, and a compiler whose programs start");
		return;
	}
	for (size_t i = 0; i < offers->count; i++)
		if (omr_is_first_of_its_kind(offers, i) && (devices >> i & 1))
			launch_on(exam, offers->at[i].device->architecture);
}
