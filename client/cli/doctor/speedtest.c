/*
 * omp-remote-speedtest [DEVICE]: times the link to a device as a program meets it, under the
 * preload. It prints the round trip in nanoseconds, and the bytes a second up and down. With no
 * device, it only checks that the preload is there.
 */
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/os/stderr.h"
#include "core/util/array.h"
#include "core/util/clock.h"
#include "core/util/units.h"

/* A transfer doubles until it takes this long, so that neither a slow nor a far link misleads. */
#define LONG_ENOUGH (500 * OMR_MILLISECOND)

enum {
	PINGS = 9,
	SMALLEST = 64 << 10,
	LARGEST = 64 << 20,
	HOST = -1,
};

static void *(*allocate)(size_t size, int device);
static int (*copy)(void *to, const void *from, size_t size, size_t to_offset, size_t from_offset,
		   int to_device, int from_device);

struct gauge {
	int device;
	uint64_t *here;
	void *there;
	uint64_t noise;
};

static uint64_t time_download(const struct gauge *gauge, size_t size)
{
	uint64_t start = omr_now();

	copy(gauge->here, gauge->there, size, 0, 0, HOST, gauge->device);
	return omr_now() - start;
}

/* Of fresh noise, which can be neither compressed nor skipped. */
static uint64_t time_upload(struct gauge *gauge, size_t size)
{
	uint64_t start;

	for (size_t i = 0; i < size / sizeof(*gauge->here); i++) {
		gauge->noise = gauge->noise * UINT64_C(6364136223846793005) + 1;
		gauge->here[i] = gauge->noise ^ gauge->noise >> 32;
	}
	start = omr_now();
	copy(gauge->there, gauge->here, size, 0, 0, gauge->device, HOST);
	time_download(gauge, 1);
	return omr_now() - start;
}

/* The round trip is taken off, but never so much of it that noise could decide the result. */
static uint64_t rate(size_t size, uint64_t time, uint64_t round_trip)
{
	return size * OMR_SECOND / omr_max(time - omr_min(round_trip, time / 2), 1);
}

static void measure(struct gauge *gauge)
{
	uint64_t round_trip = UINT64_MAX, up, down;
	size_t size = SMALLEST / 2;

	for (int i = 0; i < PINGS; i++)
		round_trip = omr_min(round_trip, time_download(gauge, 1));
	do {
		size *= 2;
		up = time_upload(gauge, size);
	} while (size < LARGEST && up < LONG_ENOUGH + 2 * round_trip);
	/* A download skips what is here already. */
	memset(gauge->here, 0, size);
	down = time_download(gauge, size);
	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", round_trip, rate(size, up, round_trip),
	       rate(size, down, round_trip));
}

static int fail(const char *trouble)
{
	omr_print_stderr("", trouble);
	return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	static uint64_t here[LARGEST / sizeof(uint64_t)];
	struct gauge gauge = {.here = here};
	uint64_t device;

	*(void **)&allocate = dlsym(RTLD_DEFAULT, "omp_target_alloc");
	*(void **)&copy = dlsym(RTLD_DEFAULT, "omp_target_memcpy");
	if (!allocate || !copy)
		return fail("the preload is missing");
	if (argc == 1)
		return EXIT_SUCCESS;
	if (!omr_parse_number(argv[1], INT32_MAX, &device))
		return fail("omp-remote-speedtest is started by `omp-remote doctor`, not by hand");
	gauge.device = (int)device;
	gauge.there = allocate(LARGEST, gauge.device);
	if (!gauge.there)
		return fail("the device has no room for 64 MiB; see what else is using it");
	measure(&gauge);
	return EXIT_SUCCESS;
}
