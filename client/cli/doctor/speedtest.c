/*
 * omp-remote-speedtest [DEVICE]: measures the network to a device as a program would use it, under
 * the preload. It prints the round trip in nanoseconds, and the bytes per second up and down. With
 * no device, it only checks that the preload is loaded.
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

/* The size doubles until an upload takes this long, to suit both slow and distant servers. */
#define MIN_DURATION (500 * OMR_MILLISECOND)

enum {
	PINGS = 9,
	SMALLEST = 64 << 10,
	LARGEST = 64 << 20,
	HOST = -1,
};

static void *(*allocate)(size_t size, int device);
static int (*copy)(void *to, const void *from, size_t size, size_t to_offset, size_t from_offset,
		   int to_device, int from_device);

struct speedtest {
	int device;
	uint64_t *host_buffer;
	void *device_buffer;
	uint64_t random;
};

static uint64_t time_download(const struct speedtest *speedtest, size_t size)
{
	uint64_t start = omr_now();

	copy(speedtest->host_buffer, speedtest->device_buffer, size, 0, 0, HOST, speedtest->device);
	return omr_now() - start;
}

/* Times an upload of fresh random bytes, which can be neither compressed nor cached. */
static uint64_t time_upload(struct speedtest *speedtest, size_t size)
{
	uint64_t start;

	for (size_t i = 0; i < size / sizeof(*speedtest->host_buffer); i++) {
		speedtest->random = speedtest->random * UINT64_C(6364136223846793005) + 1;
		speedtest->host_buffer[i] = speedtest->random ^ speedtest->random >> 32;
	}
	start = omr_now();
	copy(speedtest->device_buffer, speedtest->host_buffer, size, 0, 0, speedtest->device, HOST);
	time_download(speedtest, 1);
	return omr_now() - start;
}

/* Returns bytes per second. Subtracts the round trip, at most half the time, to limit jitter. */
static uint64_t rate(size_t size, uint64_t time, uint64_t round_trip)
{
	return size * OMR_SECOND / omr_max(time - omr_min(round_trip, time / 2), 1);
}

static void measure(struct speedtest *speedtest)
{
	uint64_t round_trip = UINT64_MAX, up, down;
	size_t size = SMALLEST / 2;

	for (int i = 0; i < PINGS; i++)
		round_trip = omr_min(round_trip, time_download(speedtest, 1));
	do {
		size *= 2;
		up = time_upload(speedtest, size);
	} while (size < LARGEST && up < MIN_DURATION + 2 * round_trip);
	/* Clear the buffer, since a download skips blocks that the client already has. */
	memset(speedtest->host_buffer, 0, size);
	down = time_download(speedtest, size);
	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", round_trip, rate(size, up, round_trip),
	       rate(size, down, round_trip));
}

static int fail(const char *problem)
{
	omr_print_stderr("", problem);
	return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	static uint64_t host_buffer[LARGEST / sizeof(uint64_t)];
	struct speedtest speedtest = {.host_buffer = host_buffer};
	uint64_t device;

	*(void **)&allocate = dlsym(RTLD_DEFAULT, "omp_target_alloc");
	*(void **)&copy = dlsym(RTLD_DEFAULT, "omp_target_memcpy");
	if (!allocate || !copy)
		return fail("the preload is missing");
	if (argc == 1)
		return EXIT_SUCCESS;
	if (!omr_parse_number(argv[1], INT32_MAX, &device))
		return fail("omp-remote-speedtest is started by `omp-remote doctor`, not by hand");
	speedtest.device = (int)device;
	speedtest.device_buffer = allocate(LARGEST, speedtest.device);
	if (!speedtest.device_buffer)
		return fail("the device has no room for 64 MiB; see what else is using it");
	measure(&speedtest);
	return EXIT_SUCCESS;
}
