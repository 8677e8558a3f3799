#include "client/cli/preload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/commands.h"

/* Entries to put in front of a list whose entries are separated by colons. */
struct addition {
	const char *variable;
	char *entries;
};

struct preload {
	struct addition at[3];
	size_t count;
};

static void free_preload(struct preload *preload)
{
	while (preload->count)
		free(preload->at[--preload->count].entries);
}

static bool add(struct preload *preload, const char *variable, char *entries, struct omr_error *err)
{
	if (!entries)
		return omr_fail_memory(err);
	preload->at[preload->count++] = (struct addition){variable, entries};
	return true;
}

/* Returns the LD_PRELOAD entries. If `directory` is NULL, the loader must search for them. */
static char *list_libraries(const char *directory)
{
	static const char *const libraries[] = {OMR_PRELOADED_LIBRARIES};
	char *list = NULL;
	size_t size;
	FILE *out = open_memstream(&list, &size);

	if (!out)
		return NULL;
	for (size_t i = 0; i < OMR_LENGTH(libraries); i++) {
		bool ours = libraries[i][0] != '/';

		fprintf(out, "%s%s%s%s", i ? ":" : "", ours && directory ? directory : "",
			ours && directory ? "/" : "", libraries[i]);
	}
	fclose(out);
	return list;
}

static bool describe(struct preload *preload, struct omr_error *err)
{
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
	return add(preload, "LD_PRELOAD", list_libraries(spaced ? NULL : directory.text), err) &&
	       (!spaced || add(preload, "LD_LIBRARY_PATH", strdup(directory.text), err)) &&
	       /* gcc's AddressSanitizer otherwise refuses to come second. */
	       add(preload, "ASAN_OPTIONS", strdup("verify_asan_link_order=0"), err);
}

static bool add_setting(omr_argv *settings, const struct addition *addition, struct omr_error *err)
{
	const char *old = getenv(addition->variable);
	size_t length = strlen(addition->entries);
	char *setting;
	bool ok;

	if (!old)
		old = "";
	if (strncmp(old, addition->entries, length) == 0 && (!old[length] || old[length] == ':'))
		return true;
	if (asprintf(&setting, "%s=%s%s%s", addition->variable, addition->entries, *old ? ":" : "",
		     old) < 0)
		return omr_fail_memory(err);
	ok = omr_argv_add(settings, err, setting);
	free(setting);
	return ok;
}

bool omr_preload_settings(omr_argv *settings, struct omr_error *err)
{
	struct preload preload = {0};
	bool ok = describe(&preload, err);

	for (size_t i = 0; ok && i < preload.count; i++)
		ok = add_setting(settings, &preload.at[i], err);
	free_preload(&preload);
	return ok && omr_argv_add(settings, err, "LIBOMPTARGET_PLUGIN=remote");
}

/* `omp-remote env`. The lines read the variables as they run, so can be saved in ~/.profile. */
static bool print_shell_lines(struct omr_arguments *arguments, struct omr_error *err)
{
	struct preload preload = {0};
	bool ok = describe(&preload, err);

	(void)arguments;
	for (size_t i = 0; ok && i < preload.count; i++) {
		const char *variable = preload.at[i].variable;

		printf("omp_remote_entries=");
		omr_argv_print_word(stdout, preload.at[i].entries);
		printf("\ncase \":${%s-}:\" in *\":$omp_remote_entries:\"*) ;; *) "
		       "export %s=\"$omp_remote_entries${%s:+:$%s}\" ;; esac\n",
		       variable, variable, variable, variable);
	}
	if (ok)
		puts("unset omp_remote_entries");
	free_preload(&preload);
	return ok;
}

const struct omr_command omr_env_command = {
	.name = "env",
	.summary = "Print shell lines that install the preload.\n"
		   "After eval \"$(omp-remote env)\", programs offload remotely when\n"
		   "LIBOMPTARGET_PLUGIN=remote is set, and as before when it is not.",
	.run = print_shell_lines,
};
