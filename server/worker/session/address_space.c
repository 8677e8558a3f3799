#include "server/worker/session/address_space.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "core/util/array.h"

#define PAGE UINT64_C(4096)
#define ADDRESS_SPACE (UINT64_C(1) << 47)

/* Reserves `size` bytes. Returns the address that Linux chose, or 0 if no gap is that large. */
static uint64_t reserve(uint64_t size)
{
	void *at = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return at == MAP_FAILED ? 0 : (uintptr_t)at;
}

/* Reserves `size` bytes and gives back what lies below `floor`. Returns whether any lay above. */
static bool reserve_above(uint64_t floor, uint64_t size)
{
	uint64_t at = reserve(size);

	if (at && at < floor)
		munmap((void *)at, omr_min(size, floor - at));
	return at && at + size > floor;
}

bool omr_address_space_reserve(uint64_t begin, uint64_t end, struct omr_error *err)
{
	struct rlimit limit;
	uint64_t next;

	if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < ADDRESS_SPACE)
		return omr_fail(err, OMR_ERR_SYSTEM,
				"the worker cannot reserve addresses (see ulimit -v)");
	/*
	 * mmap itself finds the gaps, largest first. That assumes nothing about where the stack is,
	 * and needs no fixed address: gVisor differs from Linux in both.
	 */
	for (uint64_t size = ADDRESS_SPACE / 4; size >= PAGE; size /= 2)
		while (reserve_above(end & -PAGE, size))
			continue;

	next = reserve(PAGE);
	munmap((void *)next, PAGE);
	if (next < begin || next >= end)
		return omr_fail(err, OMR_ERR_SYSTEM,
				"the node does not hand out addresses from the top");
	return true;
}
