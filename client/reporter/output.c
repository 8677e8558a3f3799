#include "client/reporter/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/stderr.h"
#include "core/util/array.h"
#include "core/util/units.h"

static bool is_open_as(const struct stat *file, int descriptor)
{
	struct stat status;

	return fstat(descriptor, &status) == 0 && status.st_dev == file->st_dev &&
	       status.st_ino == file->st_ino;
}

/* Opens and locks a file, or returns -1 with EWOULDBLOCK if it is taken. Pipes need no lock. */
static int open_exclusive(const char *path, bool may_replace)
{
	struct stat status;
	int descriptor, cause;

	if (stat(path, &status) == 0) {
		if (!S_ISREG(status.st_mode))
			return open(path, O_WRONLY | O_NOCTTY);
		/* /dev/stdout may be a Slurm job's log, which must not be truncated. */
		for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
			if (is_open_as(&status, stream))
				return dup(stream);
	}
	errno = EWOULDBLOCK;
	descriptor = may_replace ? open(path, O_WRONLY | O_CREAT, 0666) : -1;
	if (descriptor < 0)
		return -1;
	/* Some file systems have no locks. */
	if ((flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
	    ftruncate(descriptor, 0) == 0)
		return descriptor;
	cause = errno;
	close(descriptor);
	errno = cause;
	return -1;
}

static bool open_stream(struct omr_report_file *output, int descriptor, int wanted)
{
	if (descriptor != wanted) {
		int moved = dup2(descriptor, wanted);

		close(descriptor);
		descriptor = moved;
	}
	output->file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
	return output->file;
}

/* Redirects /dev/fd/N to the program's descriptor, where the reporter uses N for itself. */
static bool locate(struct omr_path *path, const struct omr_report_file_params *params,
		   struct omr_error *err)
{
	static const char *const directories[] = {"/dev/fd/", "/proc/self/fd/"};
	uint64_t number;

	for (size_t i = 0; i < OMR_LENGTH(directories); i++)
		if (strncmp(params->path, directories[i], strlen(directories[i])) == 0 &&
		    omr_parse_number(params->path + strlen(directories[i]), OMR_TRACE_DESCRIPTOR,
				     &number) &&
		    number > STDERR_FILENO)
			return omr_path_format(path, err, "/proc/%s/fd/%" PRIu64, params->process,
					       number);
	return omr_path_format(path, err, "%s", params->path);
}

bool omr_report_file_open(struct omr_report_file *output,
			  const struct omr_report_file_params *params, struct omr_error *err)
{
	struct omr_path *path = &output->path;
	int descriptor;

	if (!params->path[0])
		return true;
	if (!locate(path, params, err))
		return false;
	descriptor = open_exclusive(path->text, !params->forked);
	if (descriptor < 0 && errno == EWOULDBLOCK) {
		if (!omr_path_format(path, err, "%s.%s", params->path, params->process))
			return false;
		omr_print_notice("another process has that file, so this one writes %s",
				 path->text);
		descriptor = open_exclusive(path->text, true);
	}
	if (descriptor >= 0 && open_stream(output, descriptor, params->descriptor))
		return true;
	omr_error_set_errno(err, "cannot write %s", path->text);
	omr_error_append(err, "\nSet %s to a file that you may write.", params->variable);
	return false;
}

static void record_failure(struct omr_report_file *output, int cause)
{
	if (!output->failure)
		output->failure = cause;
}

void omr_report_file_write(struct omr_report_file *output, const char *before, json_t *value,
			   size_t flags)
{
	if (!value)
		record_failure(output, ENOMEM);
	else if (fputs(before, output->file) < 0 ||
		 json_dumpf(value, output->file, flags | OMR_JSON_DIGITS))
		record_failure(output, errno);
	json_decref(value);
}

void omr_report_file_close(struct omr_report_file *output, const char *last)
{
	if (!output->file)
		return;
	if (fputs(last, output->file) < 0)
		record_failure(output, errno);
	if (fclose(output->file))
		record_failure(output, errno);
	output->file = NULL;
	if (output->failure)
		omr_print_notice("%s is incomplete: %s", output->path.text,
				 strerror(output->failure));
}
