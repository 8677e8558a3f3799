#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void __sanitizer_report_error_summary(const char *summary);
const char *__asan_default_options(void);

/* An input that asks for a lot of memory meets a machine that lacks it. */
__attribute__((visibility("default"))) const char *__asan_default_options(void)
{
	return "allocator_may_return_null=1:max_allocation_size_mb=64:quarantine_size_mb=32";
}

void fuzz_fail(const char *what, const char *detail)
{
	char line[4096];

	/* Not to stderr, which scripts/fuzz discards. */
	snprintf(line, sizeof(line), "ERROR: %s: %s", what, detail);
	__sanitizer_report_error_summary(line);
	abort();
}

void fuzz_refused(const char *reason)
{
	CHECK(reason[0]);
	if (getenv("OMR_FUZZ_VALID"))
		fuzz_fail("a valid seed was refused", reason);
}

void fuzz_touch(const void *bytes, size_t size)
{
	const volatile uint8_t *at = bytes;

	/* No gap between two allocations is narrower than this step. */
	for (size_t i = 0; i < size; i += 16)
		(void)at[i];
	if (size)
		(void)at[size - 1];
}

const char *fuzz_file(const void *bytes, size_t size)
{
	static char path[32];
	static int file;

	if (!path[0]) {
		file = memfd_create("input", MFD_CLOEXEC);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	}
	CHECK(pwrite(file, bytes, size, 0) == (ssize_t)size && ftruncate(file, (off_t)size) == 0);
	return path;
}

size_t fuzz_below(unsigned *seed, size_t limit)
{
	return (size_t)rand_r(seed) % limit;
}
