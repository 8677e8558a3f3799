#include "client/cli/doctor/compiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/cli/commands.h"
#include "client/cli/doctor/run_program.h"
#include "core/image/identify.h"
#include "core/os/argv.h"
#include "core/os/file.h"
#include "core/util/clang_versions.h"
#include "proto/constants.h"

#define INSTALL_CLANG \
	"Install " OMR_SUPPORTED_CLANGS " with its OpenMP libraries, or name it with --compiler."

static const char c_trial[] =
	"#include <omp.h>\n"
	"#include <stdio.h>\n"
	"\n"
	"int main(void)\n"
	"{\n"
	"	for (int device = 0; device < omp_get_num_devices(); device++) {\n"
	"		int cells[1000], right = 0;\n"
	"\n"
	"		for (int i = 0; i < 1000; i++)\n"
	"			cells[i] = i;\n"
	"#pragma omp target teams distribute parallel for device(device) map(tofrom : cells)\n"
	"		for (int i = 0; i < 1000; i++)\n"
	"			cells[i] += omp_is_initial_device() ? 0 : i + 1;\n"
	"		for (int i = 0; i < 1000; i++)\n"
	"			right += cells[i] == 2 * i + 1;\n"
	"		if (right < 1000) {\n"
	"			fprintf(stderr, \"a kernel gave %d wrong results of 1000\", 1000 - right);\n"
	"			return 1;\n"
	"		}\n"
	"	}\n"
	"	printf(\"%d\", omp_get_num_devices());\n"
	"	return 0;\n"
	"}\n";

static const char fortran_trial[] =
	"program trial\n"
	"  use omp_lib\n"
	"  integer :: cells(1000), device, i\n"
	"  do device = 0, omp_get_num_devices() - 1\n"
	"    call omp_set_default_device(device)\n"
	"    cells = [(i, i = 1, 1000)]\n"
	"    !$omp target parallel do map(tofrom: cells)\n"
	"    do i = 1, 1000\n"
	"      if (.not. omp_is_initial_device()) cells(i) = cells(i) + i\n"
	"    end do\n"
	"    if (any(cells /= [(2 * i, i = 1, 1000)])) error stop 'a kernel gave wrong results'\n"
	"  end do\n"
	"  write (*, '(i0)', advance='no') omp_get_num_devices()\n"
	"end\n";

/* Runs the command if `complete` says that all its words were added. Frees the words either way. */
static bool invoke(omr_argv *words, bool complete, struct omr_program_call *child,
		   struct omr_error *err)
{
	bool ok;

	child->argv = (const char *const *)words->at;
	ok = complete && omr_run_program(child, err);
	omr_argv_free(words);
	return ok;
}

static bool identify(struct omr_compiler *compiler, const char *command, struct omr_error *err)
{
	struct omr_program_call child = {0};
	omr_argv words = {0};
	const char *flang;

	if (strlen(command) >= sizeof(compiler->command))
		return omr_fail(err, OMR_ERR_INVALID, "the compiler's command is too long");
	if (!invoke(&words,
		    omr_argv_split(&words, command, err) && omr_argv_add(&words, err, "--version"),
		    &child, err))
		return false;
	snprintf(compiler->command, sizeof(compiler->command), "%s", command);
	flang = strstr(child.output, "flang");
	flang = flang && flang < child.output + strcspn(child.output, "\n")
			? strstr(flang, " version ")
			: NULL;
	compiler->is_flang = flang;
	compiler->version = flang ? (unsigned)strtoul(flang + strlen(" version "), NULL, 10)
				  : omr_clang_version_in(child.output, strlen(child.output));
	return compiler->version >= (flang ? OMR_OLDEST_FLANG : OMR_OLDEST_CLANG) ||
	       omr_fail(err, OMR_ERR_UNSUPPORTED,
			"%s is not clang %d or later, nor flang %d or later", command,
			OMR_OLDEST_CLANG, OMR_OLDEST_FLANG);
}

static bool write_trial(struct omr_compiler *compiler, struct omr_error *err)
{
	const char *source = compiler->is_flang ? fortran_trial : c_trial;

	unlink(compiler->source.text);
	return omr_path_format(&compiler->source, err, "%s.%s", compiler->trial.text,
			       compiler->is_flang ? "f90" : "c") &&
	       omr_file_replace(compiler->source.text, source, strlen(source), err);
}

static bool builds_for_cpu(struct omr_compiler *compiler, struct omr_error *err)
{
	if (!write_trial(compiler, err))
		return false;
	if (omr_compiler_build_trial(compiler, OMR_ARCHITECTURE, err))
		return true;
	omr_error_append(err,
			 "\nInstall its OpenMP libraries and tools (on Debian, libomp-%u-dev and "
			 "clang-tools-%u), or name another with --compiler.",
			 compiler->version, compiler->version);
	return false;
}

static bool use_command(struct omr_compiler *compiler, const char *command, struct omr_error *err)
{
	if (identify(compiler, command, err))
		return builds_for_cpu(compiler, err);
	omr_error_append(err, "\n" INSTALL_CLANG);
	return false;
}

/* Tries each clang on PATH, since the OpenMP libraries may be installed for only one. */
static bool search(struct omr_compiler *compiler, struct omr_error *err)
{
	char name[24] = "clang";

	omr_error_set(err, OMR_ERR_UNSUPPORTED,
		      "there is no clang on PATH that is new enough\n" INSTALL_CLANG);
	for (int next = OMR_NEWEST_CLANG; next >= OMR_OLDEST_CLANG - 1; next--) {
		if (identify(compiler, name, NULL) && builds_for_cpu(compiler, err))
			return true;
		snprintf(name, sizeof(name), "clang-%d", next);
	}
	return false;
}

/* Locks a directory in the user's cache. /tmp is often noexec, and would collect leftovers. */
static bool lock_directory(struct omr_compiler *compiler, struct omr_error *err)
{
	struct omr_path cache, directory;

	return omr_path_xdg("XDG_CACHE_HOME", ".cache", &cache, err) &&
	       omr_path_format(&directory, err, "%s/doctor", cache.text) &&
	       omr_path_format(&compiler->trial, err, "%s/trial", directory.text) &&
	       omr_directory_lock(directory.text, &compiler->lock, err);
}

bool omr_compiler_open(struct omr_compiler *compiler, const char *command, struct omr_error *err)
{
	if (!lock_directory(compiler, err))
		return false;
	if (command ? use_command(compiler, command, err) : search(compiler, err))
		return true;
	omr_compiler_close(compiler);
	return false;
}

void omr_compiler_close(struct omr_compiler *compiler)
{
	unlink(compiler->trial.text);
	unlink(compiler->source.text);
	close(compiler->lock);
}

static bool add_target(omr_argv *words, const char *flag, struct omr_error *err)
{
	struct omr_path self;
	struct omr_program_call cflags = {.argv = (const char *[]){self.text, "cflags", "--target",
								   "spirv", "--no-link", NULL}};

	if (strcmp(flag, OMR_SPIRV_FLAGS) != 0)
		return omr_argv_add(words, err, flag);
	return omr_path_beside_executable("omp-remote", &self, err) &&
	       omr_run_program(&cflags, err) && omr_argv_split(words, cflags.output, err);
}

static bool add_device_runtime(omr_argv *words, struct omr_error *err)
{
	struct omr_path file, flag;

	return omr_path_beside_executable(OMR_FLANG_CPU_CONFIGURATION, &file, err) &&
	       omr_path_format(&flag, err, "--config=%s", file.text) &&
	       omr_argv_add(words, err, flag.text);
}

bool omr_compiler_build_trial(const struct omr_compiler *compiler, const char *architecture,
			      struct omr_error *err)
{
	struct omr_program_call child = {0};
	omr_argv words = {0};
	char flag[256];
	bool complete;

	omr_image_build_flag(architecture, flag, sizeof(flag));
	complete = omr_argv_split(&words, compiler->command, err) &&
		   add_target(&words, flag, err) &&
		   (!compiler->is_flang || strcmp(architecture, OMR_ARCHITECTURE) != 0 ||
		    add_device_runtime(&words, err)) &&
		   omr_argv_add(&words, err, "-O2", "-fopenmp", compiler->source.text, "-o",
				compiler->trial.text);
	if (invoke(&words, complete, &child, err))
		return true;
	omr_error_prepend(err, "`%s -fopenmp %s` cannot build a program:\n", compiler->command,
			  flag);
	return false;
}
