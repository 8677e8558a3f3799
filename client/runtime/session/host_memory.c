#include "client/runtime/session/host_memory.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum {
	PAGE_BYTES = 4096
};

/* Tests a page by having Linux add 0 to a word of it, which fails where a store would crash. */
static bool page_is_writable(uint64_t page)
{
	uint32_t unwatched = 0;

	return syscall(SYS_futex, &unwatched, FUTEX_WAKE_OP_PRIVATE, 0, NULL, page,
		       FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0)) >= 0 ||
	       errno != EFAULT;
}

/* Returns the length of a first part of the bytes that is all writable, or all read-only. */
static size_t classify_pages(struct omr_writable_pages *known, uint64_t address, size_t size,
			     bool *writable)
{
	uint64_t begin = address / PAGE_BYTES * PAGE_BYTES,
		 end = omr_align_up(address + size, PAGE_BYTES);

	*writable = true;
	if (known->begin <= begin && end <= known->end)
		return size;
	/* This asks about many pages at once, but also fails for devices, and before Linux 5.14. */
	if (madvise((void *)begin, end - begin, MADV_POPULATE_WRITE)) {
		end = begin + PAGE_BYTES;
		*writable = page_is_writable(begin);
	}
	if (*writable)
		*known = (struct omr_writable_pages){begin, end};
	return omr_min(size, end - address);
}

static bool store(void *context, uint64_t to, const void *from, size_t size, struct omr_error *err)
{
	for (size_t done = 0, part; done < size; done += part) {
		const char *bytes = (const char *)from + done;
		void *target = (void *)(to + done);
		bool writable;

		part = classify_pages(context, to + done, size - done, &writable);
		if (writable)
			memcpy(target, bytes, part);
		else if (memcmp(target, bytes, part) != 0)
			return omr_fail(err, OMR_ERR_INVALID,
					"data that has changed on the device cannot be copied back "
					"to read-only memory, near %p. Map constant data with "
					"map(to:), and do not write to it.",
					target);
	}
	return true;
}

struct omr_span_memory omr_host_memory(struct omr_writable_pages *pages)
{
	return (struct omr_span_memory){
		.read = omr_span_io_own_memory.read, .write = store, .context = pages};
}

static void touch_pages(uint64_t address, size_t size)
{
	for (uint64_t at = address; at < address + size; at = (at / PAGE_BYTES + 1) * PAGE_BYTES)
		*(volatile char *)at = *(volatile char *)at;
}

void omr_host_memory_touch(const omr_span_list *spans)
{
	struct omr_cursor cursor = omr_cursor_start(spans);
	struct omr_writable_pages known = {0};
	uint64_t address, run;

	while ((run = omr_cursor_run(&cursor, &address))) {
		for (size_t done = 0, part; run >= OMR_MIN_BLOCK && done < run; done += part) {
			bool writable;

			part = classify_pages(&known, address + done,
					      omr_min(run - done, OMR_MAX_BLOCK), &writable);
			if (writable)
				touch_pages(address + done, part);
		}
		omr_cursor_advance(&cursor, run);
	}
}
