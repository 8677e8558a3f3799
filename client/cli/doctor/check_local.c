/* The checks that need no server. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/cli/doctor/checks.h"
#include "client/cli/preload.h"
#include "client/common/address_book.h"

bool omr_variable_has(const char *name, const char *part)
{
	const char *value = getenv(name);

	return value && strcasestr(value, part);
}

static bool check_shell(struct omr_error *err)
{
	if (omr_variable_has("OMP_TARGET_OFFLOAD", "disabled"))
		return omr_fail(
			err, OMR_ERR_INVALID,
			"OMP_TARGET_OFFLOAD=disabled keeps every program on this machine\nUnset it.");
	return true;
}

/* Fails if the program wrote to standard error, since the loader only warns of a bad preload. */
static bool was_silent(const struct omr_program_call *program, struct omr_error *err)
{
	return !program->errors.text[0] ||
	       omr_fail(err, OMR_ERR_SYSTEM, "%s", program->errors.text);
}

static bool try_preload(struct omr_doctor *doctor, struct omr_error *err)
{
	struct omr_program_call speedtest = {.argv = (const char *[]){doctor->speedtest.text, NULL},
					     .preloaded = true};

	if (omr_path_beside_executable("../" OMR_PRIVATE_DIR "/omp-remote-speedtest",
				       &doctor->speedtest, err) &&
	    omr_run_program(&speedtest, err) && was_silent(&speedtest, err))
		return true;
	omr_error_append(err,
			 "\nReinstall omp-remote, or take out of LD_PRELOAD what is not there.");
	return false;
}

void omr_check_preload(struct omr_doctor *doctor)
{
	struct omr_error err;

	doctor->preloads = try_preload(doctor, &err);
	doctor->program_starts = doctor->preloads && doctor->program &&
				 omr_preload_check(doctor->program, NULL, &err);
	if ((doctor->program ? doctor->program_starts : doctor->preloads) && check_shell(&err))
		omr_doctor_report(doctor, OMR_PASSED, "preload", "it loads");
	else
		omr_doctor_report(doctor, OMR_FAILED, "preload", "%s", err.text);
}

void omr_check_compiler(struct omr_doctor *doctor)
{
	const struct omr_cli_options *options = doctor->arguments->options;
	struct omr_error err;

	doctor->compiles = omr_compiler_open(&doctor->compiler, options->compiler, &err);
	if (doctor->compiles)
		omr_doctor_report(doctor, OMR_PASSED, "compiler", "%s builds offloading programs",
				  doctor->compiler.command);
	else if (doctor->program && !options->compiler) /* a built program needs none */
		omr_doctor_report(doctor, OMR_SKIPPED, "compiler", "%s", err.text);
	else
		omr_doctor_report(doctor, OMR_FAILED, "compiler", "%s", err.text);
}

/* Lists a program's libraries. `path` must use the dynamic loader, or it would simply run. */
static bool find_libraries(const char *path, struct omr_program_call *loader, struct omr_error *err)
{
	const char *argv[] = {path, NULL}, *missing, *name;
	bool ok;

	*loader = (struct omr_program_call){
		.argv = argv, .preloaded = true, .setting = "LD_TRACE_LOADED_OBJECTS=1"};
	ok = (access(path, R_OK) == 0 || omr_fail_errno(err, "cannot read %s", path)) &&
	     omr_run_program(loader, err);
	loader->argv = NULL;
	if (!ok)
		return false;
	missing = strstr(loader->output, " => not found");
	if (!missing)
		return was_silent(loader, err);
	for (name = missing; name > loader->output && name[-1] != '\t';)
		name--;
	return omr_fail(err, OMR_ERR_SYSTEM, "the dynamic loader cannot find %.*s",
			(int)(missing - name), name);
}

static bool check_libraries(struct omr_doctor *doctor, const char *path, const char *subject)
{
	struct omr_error err;

	if (find_libraries(path, &doctor->loader, &err)) {
		omr_doctor_report(doctor, OMR_PASSED, "libraries", "%s finds all that it needs",
				  subject);
		return true;
	}
	omr_doctor_report(
		doctor, OMR_FAILED, "libraries",
		"%s cannot start: %s\nPut the directory of each library that it needs, such as the "
		"compiler's lib, in LD_LIBRARY_PATH, or link with -Wl,-rpath,DIRECTORY.",
		subject, err.text);
	return false;
}

void omr_check_libraries(struct omr_doctor *doctor)
{
	bool has_trial = doctor->preloads && doctor->compiles;

	if (!has_trial && !doctor->program_starts)
		omr_doctor_report(doctor, OMR_SKIPPED, "libraries",
				  "it needs a program that can be preloaded");
	doctor->trial_starts = has_trial && check_libraries(doctor, doctor->compiler.trial.text,
							    "the compiler's output");
	/* The user's program comes last, so that `loader` keeps its list of libraries. */
	doctor->program_starts =
		doctor->program_starts && check_libraries(doctor, doctor->program, doctor->program);
}

void omr_check_key(struct omr_doctor *doctor)
{
	struct omr_key_pair keys;
	struct omr_error err;

	doctor->has_key = omr_user_keys(&keys, &err);
	if (!doctor->has_key) {
		omr_doctor_report(doctor, OMR_FAILED, "key", "%s", err.text);
		return;
	}
	omr_doctor_report(doctor, OMR_PASSED, "key", "%s", omr_key_text(&keys.public_key).text);
	omr_key_pair_wipe(&keys);
}
