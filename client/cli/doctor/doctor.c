/* `omp-remote doctor`: checks everything between a program and a kernel, in order of use. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/doctor/checks.h"

void omr_doctor_report(struct omr_doctor *doctor, enum omr_check_result result, const char *check,
		       const char *format, ...)
{
	static const char *const words[] = {[OMR_PASSED] = "ok",
					    [OMR_FAILED] = "FAILED",
					    [OMR_WARNING] = "warning",
					    [OMR_SKIPPED] = "skipped"};
	char text[2 * sizeof(struct omr_text)], *rest = text;
	va_list arguments;

	doctor->results[result]++;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	for (const char *word = words[result]; rest && *rest; word = check = "")
		printf("%-7s  %-13s  %s\n", word, check,
		       omr_text_escaped(strsep(&rest, "\n")).text);
	fflush(stdout);
}

static void run_checks(struct omr_doctor *doctor)
{
	uint64_t devices = 0;

	omr_check_preload(doctor);
	omr_check_compiler(doctor);
	omr_check_libraries(doctor);
	if (doctor->program)
		omr_check_plugin(doctor);
	omr_check_key(doctor);
	omr_check_servers(doctor);
	omr_check_network(doctor);
	if (doctor->program)
		devices = omr_check_images(doctor);
	omr_check_launch(doctor, devices ? devices : UINT64_MAX);

	if (doctor->connects)
		omr_link_free(&doctor->link);
	if (doctor->compiles)
		omr_compiler_close(&doctor->compiler);
}

static bool run_doctor(struct omr_arguments *arguments, struct omr_error *err)
{
	struct omr_doctor doctor = {.arguments = arguments};
	struct omr_path program;

	if (arguments->operand_count) {
		if (!omr_cli_find_program(arguments->operands[0], &program, err))
			return false;
		doctor.program = program.text;
	}
	run_checks(&doctor);
	if (doctor.results[OMR_FAILED])
		return omr_fail(err, OMR_ERR_SYSTEM,
				"%u of the checks failed; start with the first",
				doctor.results[OMR_FAILED]);
	if (doctor.results[OMR_SKIPPED])
		puts("Nothing failed, but some checks were skipped.");
	else
		puts(doctor.results[OMR_WARNING] ? "Nothing failed, but read the warnings."
						 : "All is well.");
	return true;
}

static const struct omr_option table[] = {
	OMR_SERVER_OPTIONS,
	{"compiler", "COMMAND", omr_option_text, OMR_CLI_FIELD(compiler), NULL,
	 "the clang, with any flags, that builds the trial program (default: the first on PATH that can)"},
	{0},
};

const struct omr_command omr_doctor_command = {
	.name = "doctor",
	.operands = "[PROGRAM]",
	.optional_operands = 1,
	.summary = "Check everything from the preload to a real launch, and say what to mend.\n"
		   "It reads PROGRAM's libraries and images, and does not run it.",
	.options = table,
	.run = run_doctor,
};
