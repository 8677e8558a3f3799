#include "server/worker/session/address_space.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "core/util/array.h"
#include "core/util/ranges.h"

#define PAGE UINT64_C(4096)
#define ADDRESS_SPACE (UINT64_C(1) << 47)
#define MAX_RECORDS 1024

static struct omr_ranges reserved;

/* Reserves `size` bytes. Returns the address that Linux chose, or 0 if no gap is that large. */
static uint64_t reserve(uint64_t size)
{
	void *at = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return at == MAP_FAILED ? 0 : (uintptr_t)at;
}

/* Reserves `size` bytes and gives back what lies below `floor`. Returns whether any lay above. */
static bool reserve_above(uint64_t floor, uint64_t size)
{
	static struct omr_range records[MAX_RECORDS];
	static size_t count;
	uint64_t at = reserve(size);

	if (at && at < floor)
		munmap((void *)at, omr_min(size, floor - at));
	if (!at || at + size <= floor)
		return false;
	if (count < MAX_RECORDS) {
		records[count] = (struct omr_range){.begin = omr_max(at, floor), .end = at + size};
		omr_ranges_insert(&reserved, &records[count++]);
	}
	return true;
}

bool omr_address_space_claim(uint64_t page)
{
	int fixed = omr_ranges_containing(&reserved, page) ? MAP_FIXED : 0;
	void *at = mmap((void *)page, PAGE, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | fixed, -1, 0);

	if (at != MAP_FAILED && (uintptr_t)at != page)
		munmap(at, PAGE);
	return page && (uintptr_t)at == page;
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
