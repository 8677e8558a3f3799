/* `omp-remote cflags` and `fflags`: print clang's or flang's flags for the servers' devices. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/commands.h"
#include "client/cli/preload.h"
#include "core/image/identify.h"
#include "core/os/path.h"
#include "core/os/stderr.h"
#include "core/util/text.h"

#define SHELL_SPECIALS " \t\n*?["
#define SPIRV_RUNTIME "libomptarget-spirv.bc"
#define SPIRV_CONFIGURATION "spirv.cfg"

/* Without the text of its clauses, clang describes a strided update wrongly. */
#define CLAUSE_TEXT "-gline-tables-only"

/* These flags apply to the device compilation only. docs/spirv.md gives the reason for each. */
static const char spirv_compiler_flags[] = "-Xarch_device -O2 -Xarch_device -fmath-errno "
					   "-Xarch_device -mllvm=-disable-cgp "
					   "-Xarch_device -mllvm=-openmp-opt-disable";

static const char spirv_linker_flags[] = "-Xoffload-linker-spirv64-intel --allow-partial-linkage "
					 "-Xoffload-linker-spirv64-intel --create-library";

enum language {
	C,
	FORTRAN
};

static bool check_plain(const char *path, struct omr_error *err)
{
	return !strpbrk(path, SHELL_SPECIALS) ||
	       omr_fail(
		       err, OMR_ERR_UNSUPPORTED,
		       "a shell would split or expand the path %s; install omp-remote in a directory with a plainer name",
		       path);
}

static bool print_spirv_flags(enum language language, struct omr_error *err)
{
	struct omr_path runtime, configuration;

	if (language == FORTRAN)
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"flang cannot build for SPIR-V; use a server with a cuda, hsa or host device");
	if (!omr_path_beside_executable("../" OMR_PRIVATE_DIR "/" SPIRV_RUNTIME, &runtime, err) ||
	    !omr_path_beside_executable("../" OMR_PRIVATE_DIR "/" SPIRV_CONFIGURATION,
					&configuration, err))
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"this omp-remote has no SPIR-V device runtime; build it again with clang-22 and llvm-22 installed");
	if (!check_plain(runtime.text, err))
		return false;
	printf("-fopenmp -fopenmp-targets=spirv64-intel --libomptarget-spirv-bc-path=%s",
	       runtime.text);
	printf(" --config=%s -Xarch_host " CLAUSE_TEXT, configuration.text);
	printf(" %s %s", spirv_compiler_flags, spirv_linker_flags);
	return true;
}

static struct omr_text flag_for(const struct omr_remote_device *remote)
{
	struct omr_text flag;

	omr_image_build_flag(remote->device->architecture, flag.text, sizeof(flag.text));
	return flag;
}

/* Kinds of device, in order of preference. clang cannot build for two of them at once. */
enum family {
	GPU,
	SPIRV,
	CPU,
};

static enum family family_of(const struct omr_remote_device *remote)
{
	if (strcmp(remote->device->architecture, OMR_SPIRV_ARCHITECTURE) == 0)
		return SPIRV;
	return remote->device->is_gpu ? GPU : CPU;
}

/* Warns that sm_100 and later need a recent compiler, which no flag can select. */
static void warn_of_blackwell(const char *architecture)
{
	if (fnmatch("sm_1[0-9][0-9]", architecture, 0) == 0)
		omr_print_notice("building for %s takes clang 20 or later and CUDA 12.8 or later",
				 architecture);
}

static enum family choose_family(const struct omr_device_list *devices, enum language language)
{
	bool has[CPU + 1] = {false};

	for (size_t i = 0; i < devices->count; i++)
		has[family_of(&devices->at[i])] = true;
	if (has[GPU])
		return GPU;
	return has[SPIRV] && (language == C || !has[CPU]) ? SPIRV : CPU;
}

/*
 * Returns the flag with which flang records source lines. 22 often crashes on -gline-tables-only,
 * and NVIDIA's assembler refuses flang's optimised code if it has any debug information.
 */
static const char *fortran_lines_flag(const struct omr_device_list *devices)
{
	for (size_t i = 0; i < devices->count; i++)
		if (fnmatch("sm_*", devices->at[i].device->architecture, 0) == 0)
			return "";
	return " -g";
}

static bool print_device_flags(const struct omr_device_list *devices, enum language language,
			       struct omr_error *err)
{
	enum family family = choose_family(devices, language);
	bool needs_runtime = language == FORTRAN && family == CPU;
	struct omr_path runtime;

	if (family == SPIRV)
		return print_spirv_flags(language, err);
	if (needs_runtime &&
	    !(omr_path_beside_executable(OMR_FLANG_CPU_CONFIGURATION, &runtime, err) &&
	      check_plain(runtime.text, err)))
		return false;

	printf("-fopenmp%s", language == FORTRAN ? fortran_lines_flag(devices) : " " CLAUSE_TEXT);
	for (size_t i = 0; i < devices->count; i++) {
		struct omr_text flag = flag_for(&devices->at[i]);
		size_t same = 0;

		while (strcmp(flag_for(&devices->at[same]).text, flag.text) != 0)
			same++;
		if (same == i && family_of(&devices->at[i]) == family) {
			warn_of_blackwell(devices->at[i].device->architecture);
			printf(" %s", flag.text);
		}
	}
	if (needs_runtime)
		printf(" --config=%s", runtime.text);
	return true;
}

/*
 * Prints the flags that link the library in, ahead of libomp and the C library. Those two of LLVM's
 * stay even under --as-needed, for pass-through. The drop-in directory lets the program start where
 * stock libomptarget is not on the loader's path. The archive has what clang 23 leaves out of an
 * x86_64 image.
 */
static bool print_link_flags(enum language language, struct omr_error *err)
{
	struct omr_path directory;

	if (!omr_path_beside_executable("../" OMR_PRIVATE_DIR, &directory, err))
		return false;
	if (strpbrk(directory.text, SHELL_SPECIALS ",:;$'\"\\")) {
		omr_print_notice(
			"a shell or the linker would misread the path %s, so these flags do not "
			"link omp-remote in. Start the program with `omp-remote run`, or install "
			"omp-remote in a directory with a plainer name.",
			directory.text);
		return true;
	}
	if (language == FORTRAN)
		printf(" --config=%s/link.cfg", directory.text);
	else
		printf(" --start-no-unused-arguments -Wl,--push-state,--no-as-needed,%1$s/" OMR_LIBRARY
		       ",-lomp,-lomptarget,--pop-state,-rpath,%1$s,-rpath,%1$s/drop-in "
		       "-L%1$s -lomp-remote-device --end-no-unused-arguments",
		       directory.text);
	return true;
}

static bool print_compile_flags(struct omr_arguments *arguments, enum language language,
				struct omr_error *err)
{
	const struct omr_cli_options *options = arguments->options;
	struct omr_link link;
	bool ok;

	if (options->spirv)
		return print_spirv_flags(language, err);
	if (!omr_cli_connect(arguments, &link, err))
		return false;
	ok = print_device_flags(&link.devices, language, err);
	omr_link_free(&link);
	return ok;
}

static bool print_flags(struct omr_arguments *arguments, enum language language,
			struct omr_error *err)
{
	const struct omr_cli_options *options = arguments->options;

	if (!print_compile_flags(arguments, language, err) ||
	    (!options->no_link && !print_link_flags(language, err)))
		return false;
	putchar('\n');
	return true;
}

static bool print_cflags(struct omr_arguments *arguments, struct omr_error *err)
{
	return print_flags(arguments, C, err);
}

static bool print_fflags(struct omr_arguments *arguments, struct omr_error *err)
{
	return print_flags(arguments, FORTRAN, err);
}

static bool parse_target(const struct omr_option_value *value, void *field, struct omr_error *err)
{
	bool *spirv = field;

	*spirv = strcmp(value->text, "spirv") == 0;
	return *spirv ||
	       omr_option_fail(value, "give spirv, or leave it out to ask the servers", err);
}

static const struct omr_option table[] = {
	OMR_SERVER_OPTIONS,
	{"target", "spirv", parse_target, OMR_CLI_FIELD(spirv), NULL,
	 "print the flags for SPIR-V and clang 22, without asking a server"},
	{"no-link", NULL, omr_option_flag, OMR_CLI_FIELD(no_link), NULL,
	 "leave out the flags that link omp-remote's library in"},
	{0},
};

const struct omr_command omr_cflags_command = {
	.name = "cflags",
	.summary = "Print the clang flags that build for the servers' devices.\n"
		   "They are for the GPUs; without any, for SPIR-V devices; or else for the CPU.",
	.options = table,
	.run = print_cflags,
};

const struct omr_command omr_fflags_command = {
	.name = "fflags",
	.summary = "Print the flang flags that build for the servers' devices.\n"
		   "They are for the GPUs, or else for the CPU.",
	.options = table,
	.run = print_fflags,
};
