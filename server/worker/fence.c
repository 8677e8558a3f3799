#include "server/worker/fence.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/array.h"
#include "core/files.h"

enum {
	PAGE = 4096,
	STACK_ROOM = 16 << 20, /* for the first thread, whose stack grows on demand */
};

static void *reserve(uint64_t address, uint64_t size, int flags)
{
	return mmap((void *)address, size, PROT_NONE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

static bool fill_gaps(char *maps, uint64_t from)
{
	for (char *line; (line = strsep(&maps, "\n")) && *line;) {
		char *dash;
		uint64_t begin = strtoull(line, &dash, 16), end = strtoull(dash + 1, NULL, 16);
		bool stack = strstr(line, "[stack]");

		if (stack)
			begin -= STACK_ROOM;
		if (begin > from && reserve(from, begin - from, MAP_FIXED_NOREPLACE) == MAP_FAILED)
			return false;
		if (stack)
			break;
		from = omr_max(from, end);
	}
	return true;
}

bool omr_fence_raise(uint64_t begin, uint64_t end, struct omr_error *err)
{
	size_t size;
	char *maps;
	void *probe;
	bool ok;

#ifdef __SANITIZE_THREAD__
	return true; /* its shadow memory leaves no such range */
#endif

	if (!omr_read_file("/proc/self/maps", SIZE_MAX, &maps, &size, err))
		return false;
	ok = maps && fill_gaps(maps, end & -(uint64_t)PAGE);
	if (!ok)
		omr_error_set_errno(err, "the worker cannot reserve addresses (see ulimit -v)");
	free(maps);
	if (!ok)
		return false;

	probe = reserve(0, PAGE, 0);
	munmap(probe, PAGE);
	if ((uintptr_t)probe < begin || (uintptr_t)probe >= end)
		return omr_fail(err, OMR_SYSTEM,
				"the node does not hand out addresses from the top");
	return true;
}
