/* Starts the program on its own loader and libraries, and ends all of its processes. */
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/on_node/runner/runner.h"
#include "core/os/file.h"
#include "core/os/path.h"
#include "core/os/subprocess.h"
#include "proto/constants.h"

enum {
	MAX_CHILDREN_TEXT = 1 << 20
};

/* Unsets the node's own settings of what only the laptop's may decide. */
static void forget_variables(void)
{
	for (size_t i = 0; environ[i];)
		if (fnmatch("@(OMP_|LIBOMPTARGET_|LD_PRELOAD)*=*", environ[i], FNM_EXTMATCH) == 0)
			unsetenv(omr_text_format("%.*s", (int)strcspn(environ[i], "="), environ[i])
					 .text);
		else
			i++;
}

/* Preloads the library and its stubs. LD_PRELOAD splits at spaces, but LD_LIBRARY_PATH does not. */
static bool set_preload(const char *directory, struct omr_error *err)
{
	bool spaced = strchr(directory, ' ');
	glob_t found = {0};
	char *list = NULL;
	size_t size;
	FILE *text = open_memstream(&list, &size);
	bool ok = text && chdir(directory) == 0 &&
		  glob("libomptarget-remote.so", 0, NULL, &found) == 0 &&
		  glob("libomr-stub-*.so", GLOB_APPEND, NULL, &found) == 0;

	for (size_t i = 0; ok && i < found.gl_pathc; i++)
		fprintf(text, "%s%s%s%s", i ? ":" : "", spaced ? "" : directory, spaced ? "" : "/",
			found.gl_pathv[i]);
	ok = text && fclose(text) == 0 && ok && setenv("LD_PRELOAD", list, 1) == 0 &&
	     (!spaced || setenv("LD_LIBRARY_PATH", directory, 1) == 0);
	globfree(&found);
	free(list);
	return ok || omr_fail(err, OMR_ERR_SYSTEM, "cannot preload the library from %s", directory);
}

static bool set_variables(const struct omr_runner *runner, const char *program,
			  const char *private_dir, struct omr_error *err)
{
	struct omr_path config, work;
	bool ok;

	if (!omr_path_format(&config, err, "%s/config", runner->directory) ||
	    !omr_path_format(&work, err, "%s/" OMR_WORK_DIR, runner->directory))
		return false;
	forget_variables();
	ok = setenv("ASAN_OPTIONS", "verify_asan_link_order=0", 1) == 0;
	for (size_t i = 0; ok && i < runner->variables.count; i++)
		ok = putenv(runner->variables.at[i]) == 0;
	if (!ok || setenv("LIBOMPTARGET_PLUGIN", "remote", 1) ||
	    setenv("LIBOMPTARGET_REMOTE_SERVERS", runner->servers, 1) ||
	    setenv("XDG_CONFIG_HOME", config.text, 1) || setenv("PWD", work.text, 1) ||
	    setenv(OMR_ON_NODE_VARIABLE, program, 1))
		return omr_fail_memory(err);
	return set_preload(private_dir, err) &&
	       (chdir(work.text) == 0 || omr_fail_errno(err, "cannot enter %s", work.text));
}

/* Returns true if the loader can give the program its own name, as from glibc 2.33. */
static bool takes_argv0(const char *loader)
{
	struct omr_buffer help = {0};
	bool takes = omr_subprocess_run((const char *[]){loader, "--help", NULL}, NULL, &help, NULL,
					NULL) &&
		     memmem(omr_buffer_front(&help), omr_buffer_size(&help), "--argv0",
			    strlen("--argv0"));

	omr_buffer_free(&help);
	return takes;
}

/* The libraries reach the loader on its command line, so that no other program inherits them. */
static bool make_command(const struct omr_runner *runner, omr_argv *command, struct omr_error *err)
{
	const char *const *words = (const char *const *)runner->arguments.at;
	struct omr_path private_dir, loader, program, libraries;

	return omr_path_beside_executable("..", &private_dir, err) &&
	       omr_path_format(&loader, err, "%s/" OMR_PROGRAM_DIR "/" OMR_LOADER_NAME,
			       runner->directory) &&
	       omr_path_format(&program, err, "%s/%s", runner->directory, words[0]) &&
	       omr_path_format(&libraries, err, "%s/" OMR_PROGRAM_DIR ":%s", runner->directory,
			       private_dir.text) &&
	       omr_argv_add(command, err, loader.text, "--library-path", libraries.text,
			    "--inhibit-rpath", "") &&
	       (!takes_argv0(loader.text) || omr_argv_add(command, err, "--argv0", words[1])) &&
	       omr_argv_add(command, err, program.text) &&
	       omr_argv_add_list(command, words + 2, err) &&
	       set_variables(runner, program.text, private_dir.text, err);
}

/* Opens a pipe, or a terminal that passes bytes unchanged, so that the program buffers as at home.
 */
static bool open_output(const struct omr_start_settings *settings, int descriptor, int *ours,
			int *theirs)
{
	struct termios raw = {0};
	int ends[2];

	cfmakeraw(&raw);
	if (settings->is_terminal[descriptor]
		    ? openpty(&ends[0], &ends[1], NULL, &raw, &settings->window)
		    : pipe(ends))
		return false;
	*ours = ends[0];
	*theirs = ends[1];
	return fcntl(*ours, F_SETFL, O_NONBLOCK) == 0 && fcntl(*ours, F_SETFD, FD_CLOEXEC) == 0 &&
	       fcntl(*theirs, F_SETFD, FD_CLOEXEC) == 0;
}

static bool open_input(struct omr_runner *runner)
{
	if (runner->settings.input_offset < 0)
		return pipe2(runner->input, O_CLOEXEC) == 0 &&
		       fcntl(runner->input[1], F_SETFL, O_NONBLOCK) == 0;
	runner->input[0] = open(OMR_PROGRAM_DIR "/" OMR_INPUT_NAME, O_RDONLY | O_CLOEXEC);
	runner->input[1] = -1;
	return runner->input[0] >= 0 &&
	       lseek(runner->input[0], runner->settings.input_offset, SEEK_SET) >= 0;
}

static bool open_streams(struct omr_runner *runner, int theirs[3])
{
	const struct omr_start_settings *settings = &runner->settings;

	runner->outputs[STDIN_FILENO] = runner->outputs[STDERR_FILENO] = -1;
	if (!open_input(runner) ||
	    !open_output(settings, STDOUT_FILENO, &runner->outputs[STDOUT_FILENO],
			 &theirs[STDOUT_FILENO]))
		return false;
	theirs[STDIN_FILENO] = runner->input[0];
	if (settings->outputs_are_one)
		return (theirs[STDERR_FILENO] = fcntl(theirs[STDOUT_FILENO], F_DUPFD_CLOEXEC, 0)) >=
		       0;
	return open_output(settings, STDERR_FILENO, &runner->outputs[STDERR_FILENO],
			   &theirs[STDERR_FILENO]);
}

static void set_soft_limit(unsigned resource, rlim_t wanted)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) == 0)
		setrlimit(resource,
			  &(struct rlimit){omr_min(wanted, limit.rlim_max), limit.rlim_max});
}

bool omr_runner_start_program(struct omr_runner *runner, struct omr_error *err)
{
	struct omr_subprocess process = {.descriptor_count = 3, .keeps_terminal = true};
	omr_argv command = {0};

	if (!open_streams(runner, process.descriptors))
		return omr_fail_errno(err, "cannot make the program's standard streams");
	set_soft_limit(RLIMIT_STACK, runner->settings.stack_limit);
	set_soft_limit(RLIMIT_CORE, runner->settings.core_limit);
	/* As a subreaper the runner adopts whatever the program leaves behind. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (make_command(runner, &command, err)) {
		process.argv = (const char *const *)command.at;
		runner->program = omr_subprocess_start(&process, err);
	}
	omr_argv_free(&command);
	omr_close_all(process.descriptors + STDOUT_FILENO, 2);
	return runner->program > 0;
}

/* Kills the runner's children. Returns false if it has none, or cannot list them. */
static bool kill_children(void)
{
	struct omr_text name = omr_text_format("task/%d/children", getpid());
	char *list = omr_file_read_proc(getpid(), name.text, MAX_CHILDREN_TEXT, &(size_t){0});
	bool any = false;
	pid_t child;

	for (char *rest = list; rest && (child = (pid_t)strtol(rest, &rest, 10)) > 0;)
		any |= kill(child, SIGKILL) == 0;
	free(list);
	return any;
}

void omr_runner_kill_all(const struct omr_runner *runner)
{
	killpg(runner->program, SIGKILL);
	/* Each death may leave the runner further orphans. */
	while (kill_children() && wait(NULL) > 0)
		continue;
}
