#include "server/supervisor/proc_usage.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/os/file.h"
#include "core/util/array.h"

enum {
	LARGEST_FILE = 1 << 20,
	SECTOR = 512,
};

typedef OMR_ARRAY(pid_t) pid_list;

/* The caller frees it. Gives NULL if the process has gone. */
static char *read_about(pid_t pid, const char *name)
{
	struct omr_error ignored;
	char path[64], *text;
	size_t size;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return omr_file_read(path, LARGEST_FILE, &text, &size, &ignored) ? text : NULL;
}

static DIR *list_about(pid_t pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return opendir(path);
}

/* Labels begin with a newline, which a process cannot put in its name. */
static uint64_t field(const char *status, const char *label)
{
	const char *line = strstr(status, label);

	return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

static void count_status(pid_t pid, struct omr_proc_usage *census)
{
	static const char *const kinds[] = {
		"\nRssAnon:", "\nRssShmem:", "\nVmSwap:", "\nVmPTE:", "\nHugetlbPages:"};
	char *status = read_about(pid, "status");
	uint64_t threads;

	if (!status)
		return;
	for (size_t i = 0; i < OMR_LENGTH(kinds); i++)
		census->memory += field(status, kinds[i]) << 10;
	/* gVisor gives only the total, which includes the pages of files. */
	if (!strstr(status, kinds[0]))
		census->memory += field(status, "\nVmRSS:") << 10;
	threads = field(status, "\nThreads:");
	census->threads += threads;
	census->headless |= threads > 1 && strstr(status, "\nState:\tZ");
	free(status);
}

static void count_files(pid_t pid, struct omr_proc_usage *census)
{
	DIR *descriptors = list_about(pid, "fd");
	struct stat file;
	int folder;

	if (!descriptors)
		return;
	folder = dirfd(descriptors);
	for (struct dirent *entry; folder >= 0 && (entry = readdir(descriptors));)
		if (fstatat(folder, entry->d_name, &file, 0) == 0 && S_ISREG(file.st_mode) &&
		    file.st_nlink == 0)
			census->memory += (uint64_t)file.st_blocks * SECTOR;
	closedir(descriptors);
}

static void list_children(pid_t pid, pid_list *family)
{
	DIR *threads = list_about(pid, "task");
	struct omr_error ignored;

	if (!threads)
		return;
	for (struct dirent *entry; (entry = readdir(threads));) {
		char name[40], *children, *at;
		pid_t child;

		snprintf(name, sizeof(name), "task/%.16s/children", entry->d_name);
		at = children = read_about(pid, name);
		while (at && (child = (pid_t)strtol(at, &at, 10)) &&
		       omr_array_push(family, child, &ignored))
			continue;
		free(children);
	}
	closedir(threads);
}

static void count(pid_t pid, unsigned scope, struct omr_proc_usage *census, pid_list *family)
{
	count_status(pid, census);
	if (scope & OMR_PROC_USAGE_FILES)
		count_files(pid, census);
	if (scope & OMR_PROC_USAGE_CHILDREN)
		list_children(pid, family);
}

struct omr_proc_usage omr_proc_usage_read(pid_t pid, unsigned scope, uint64_t most_threads)
{
	struct omr_proc_usage census = {0};
	pid_list family = {0};

	count(pid, scope, &census, &family);
	for (size_t i = 0; i < family.count && census.threads <= most_threads; i++)
		count(family.at[i], scope, &census, &family);
	free(family.at);
	return census;
}
