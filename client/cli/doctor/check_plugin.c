/* Says where a program's kernels run if it is started with LIBOMPTARGET_PLUGIN=remote alone. */
#include <stdlib.h>
#include <string.h>

#include "client/cli/doctor/checks.h"
#include "client/cli/preload.h"

#define CHECK "plugin"

/* Returns true if the loader's list has `first`, and has it ahead of `second`. */
static bool precedes(const char *list, const char *first, const char *second)
{
	const char *one = strstr(list, first), *other = strstr(list, second);

	return one && (!other || one < other);
}

/* Returns how the program comes to load the library, or NULL if it does not. */
static const char *find_way(const char *list)
{
	if (!strstr(list, OMR_LIBRARY) || strstr(list, OMR_LIBRARY " => not found"))
		return NULL;
	if (omr_variable_has("LD_PRELOAD", OMR_LIBRARY))
		return "this shell preloads the library";
	if (!precedes(list, OMR_LIBRARY, "\tlibc.so"))
		return "one of its libraries brings ours in\n"
		       "That is too late to catch its clocks, so every construct waits. `omp-remote "
		       "run` avoids that.";
	if (precedes(list, OMR_LIBRARY, "\tlibomp.so"))
		return "the library is linked in";
	return "it finds libomptarget in the drop-in directory";
}

static void report_no_way(struct omr_doctor *doctor, const char *list)
{
	const char *stock = strstr(list, "\tlibomptarget.so");
	struct omr_path drop_in = {"the drop-in directory"};
	bool misled = stock && omr_variable_has("LIBOMPTARGET_PLUGIN", "remote");

	omr_path_beside_executable("../" OMR_PRIVATE_DIR "/drop-in", &drop_in, NULL);
	if (!stock)
		omr_doctor_report(
			doctor, OMR_PASSED, CHECK,
			"%s starts with no libomptarget; `omp-remote run` serves any that it "
			"loads later",
			doctor->program);
	else
		omr_doctor_report(
			doctor, misled ? OMR_FAILED : OMR_PASSED, CHECK,
			"%s needs `omp-remote run`: by itself it looks for stock libomptarget, which "
			"ignores LIBOMPTARGET_PLUGIN\n%.*s\n"
			"To do without `run`, link it with `omp-remote cflags`. Unless it has a DT_RPATH, "
			"you may instead put this on LD_LIBRARY_PATH:\n%s",
			doctor->program, (int)strcspn(stock + 1, "(\n"), stock + 1, drop_in.text);
}

void omr_check_plugin(struct omr_doctor *doctor)
{
	struct omr_program_call loader = {.argv = (const char *[]){doctor->program, NULL},
					  .setting = "LD_TRACE_LOADED_OBJECTS=1"};
	struct omr_error err;
	const char *way;

	if (!doctor->program_starts)
		omr_doctor_report(doctor, OMR_SKIPPED, CHECK, "it needs a program that starts");
	else if (!omr_run_program(&loader, &err))
		omr_doctor_report(doctor, OMR_FAILED, CHECK, "%s", err.text);
	else if ((way = find_way(loader.output)))
		omr_doctor_report(doctor, OMR_PASSED, CHECK,
				  "LIBOMPTARGET_PLUGIN=remote is enough for %s: %s",
				  doctor->program, way);
	else
		report_no_way(doctor, loader.output);
}
