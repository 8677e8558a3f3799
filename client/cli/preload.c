#include "client/cli/preload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/commands.h"

static const char *const libraries[] = {OMR_PRELOADED_LIBRARIES};

/* Handles entries that must go in front of a variable's list, which colons separate. */
typedef bool add_entries(const char *variable, const char *entries, omr_argv *settings,
			 struct omr_error *err);

/* Calls `add` for each variable that the preload changes. */
static bool for_each_variable(add_entries *add, omr_argv *settings, struct omr_error *err)
{
	char list[OMR_LENGTH(libraries) * (PATH_MAX + NAME_MAX + 2)], *end = list;
	struct omr_path directory;
	bool spaced;

	if (!omr_path_beside_executable("../" OMR_PRIVATE_DIR, &directory, err))
		return false;
	if (strpbrk(directory.text, ":;") || strstr(directory.text, "$ORIGIN") ||
	    strstr(directory.text, "$LIB") || strstr(directory.text, "$PLATFORM"))
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"the dynamic loader cannot preload from %s; move omp-remote to a path "
			"without a colon, a semicolon or a dollar sign",
			directory.text);
	/* LD_PRELOAD splits at spaces, but LD_LIBRARY_PATH does not. */
	spaced = strchr(directory.text, ' ');
	for (size_t i = 0; i < OMR_LENGTH(libraries); i++) {
		if (i)
			*end++ = ':';
		if (!spaced && libraries[i][0] != '/')
			end = stpcpy(stpcpy(end, directory.text), "/");
		end = stpcpy(end, libraries[i]);
	}
	return add("LD_PRELOAD", list, settings, err) &&
	       (!spaced || add("LD_LIBRARY_PATH", directory.text, settings, err)) &&
	       /* gcc's AddressSanitizer otherwise refuses to come second. */
	       add("ASAN_OPTIONS", "verify_asan_link_order=0", settings, err);
}

static bool add_setting(const char *variable, const char *entries, omr_argv *settings,
			struct omr_error *err)
{
	const char *old = getenv(variable);
	size_t length = strlen(entries);
	char *setting;
	bool ok;

	if (!old)
		old = "";
	if (strncmp(old, entries, length) == 0 && (!old[length] || old[length] == ':'))
		return true;
	if (asprintf(&setting, "%s=%s%s%s", variable, entries, *old ? ":" : "", old) < 0)
		return omr_fail_memory(err);
	ok = omr_argv_add(settings, err, setting);
	free(setting);
	return ok;
}

bool omr_preload_settings(omr_argv *settings, struct omr_error *err)
{
	return for_each_variable(add_setting, settings, err) &&
	       omr_argv_add(settings, err, "LIBOMPTARGET_PLUGIN=remote");
}

/* The lines read the variable as they run, so can be saved in ~/.profile. */
static bool print_setting(const char *variable, const char *entries, omr_argv *settings,
			  struct omr_error *err)
{
	(void)settings, (void)err;
	printf("omp_remote_entries=");
	omr_argv_print_word(stdout, entries);
	printf("\ncase \":${%s-}:\" in *\":$omp_remote_entries:\"*) ;; *) "
	       "export %s=\"$omp_remote_entries${%s:+:$%s}\" ;; esac\n",
	       variable, variable, variable, variable);
	return true;
}

static bool print_shell_lines(struct omr_arguments *arguments, struct omr_error *err)
{
	(void)arguments;
	if (!for_each_variable(print_setting, NULL, err))
		return false;
	puts("unset omp_remote_entries");
	return true;
}

const struct omr_command omr_env_command = {
	.name = "env",
	.summary = "Print shell lines that install the preload.\n"
		   "After eval \"$(omp-remote env)\", programs offload remotely when\n"
		   "LIBOMPTARGET_PLUGIN=remote is set, and as before when it is not.",
	.run = print_shell_lines,
};
