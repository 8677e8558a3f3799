#include "server/supervisor/proc_usage.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/os/file.h"
#include "core/util/array.h"
#include "core/util/text.h"

enum {
	LARGEST_FILE = 1 << 20,
	SECTOR = 512,
};

typedef OMR_ARRAY(pid_t) pid_list;

static DIR *open_proc_dir(pid_t pid, const char *name)
{
	return opendir(omr_text_format("/proc/%d/%s", pid, name).text);
}

/* Returns the number after `label`. Labels start with a newline, which no process name holds. */
static uint64_t field(const char *status, const char *label)
{
	const char *line = strstr(status, label);

	return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

static void count_status(pid_t pid, struct omr_proc_usage *usage)
{
	static const char *const kinds[] = {
		"\nRssAnon:", "\nRssShmem:", "\nVmSwap:", "\nVmPTE:", "\nHugetlbPages:"};
	char *status = omr_file_read_proc(pid, "status", LARGEST_FILE, &(size_t){0});
	uint64_t threads;

	if (!status)
		return;
	for (size_t i = 0; i < OMR_LENGTH(kinds); i++)
		usage->memory += field(status, kinds[i]) << 10;
	/* gVisor gives only the total, which includes the pages of files. */
	if (!strstr(status, kinds[0]))
		usage->memory += field(status, "\nVmRSS:") << 10;
	threads = field(status, "\nThreads:");
	usage->threads += threads;
	usage->main_thread_exited |= threads > 1 && strstr(status, "\nState:\tZ");
	free(status);
}

static void count_files(pid_t pid, struct omr_proc_usage *usage)
{
	DIR *descriptors = open_proc_dir(pid, "fd");
	struct stat file;
	int dir;

	if (!descriptors)
		return;
	dir = dirfd(descriptors);
	for (struct dirent *entry; dir >= 0 && (entry = readdir(descriptors));)
		if (fstatat(dir, entry->d_name, &file, 0) == 0 && S_ISREG(file.st_mode) &&
		    file.st_nlink == 0)
			usage->memory += (uint64_t)file.st_blocks * SECTOR;
	closedir(descriptors);
}

static void list_children(pid_t pid, pid_list *descendants)
{
	DIR *threads = open_proc_dir(pid, "task");

	if (!threads)
		return;
	for (struct dirent *entry; (entry = readdir(threads));) {
		char name[40], *children, *at;
		pid_t child;

		snprintf(name, sizeof(name), "task/%.16s/children", entry->d_name);
		at = children = omr_file_read_proc(pid, name, LARGEST_FILE, &(size_t){0});
		while (at && (child = (pid_t)strtol(at, &at, 10)) &&
		       omr_array_push(descendants, child, NULL))
			continue;
		free(children);
	}
	closedir(threads);
}

struct omr_proc_usage omr_proc_usage_read(pid_t pid, unsigned scope, uint64_t most_threads)
{
	struct omr_proc_usage usage = {0};
	pid_list descendants = {0};

	for (size_t next = 0;; pid = descendants.at[next++]) {
		count_status(pid, &usage);
		if (scope & OMR_PROC_USAGE_FILES)
			count_files(pid, &usage);
		if (scope & OMR_PROC_USAGE_CHILDREN)
			list_children(pid, &descendants);
		if (next == descendants.count || usage.threads > most_threads)
			break;
	}
	free(descendants.at);
	return usage;
}
