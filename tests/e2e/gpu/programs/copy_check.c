/*
 * Moves data to and from every device and launches a few kernels. No result depends on a kernel
 * having run, so it passes on the mock and on a real GPU alike. Prints "ok".
 */
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Odd and large, so that a copy spans several staging buffers and ends inside one. */
enum {
	WORDS = 1500001,
	BYTES = WORDS * sizeof(uint32_t)
};

static void require(int condition, const char *what)
{
	if (condition)
		return;
	fprintf(stderr, "copy_check: %s failed\n", what);
	exit(EXIT_FAILURE);
}

static uint32_t pattern(uint32_t seed, size_t index)
{
	return (uint32_t)index * 2654435761u + seed;
}

static void fill(uint32_t *data, uint32_t seed)
{
	for (size_t i = 0; i < WORDS; i++)
		data[i] = pattern(seed, i);
}

static int matches(const uint32_t *data, size_t start, size_t end, uint32_t seed)
{
	for (size_t i = start; i < end; i++)
		if (data[i] != pattern(seed, i))
			return 0;
	return 1;
}

static void launch_empty_kernels(int device, uint32_t *data)
{
	uint64_t marker = 0x1122334455667788; /* easy to find in a log of launches */

#pragma omp target device(device)
	{
	}
#pragma omp target device(device) map(alloc : data[0 : WORDS]) firstprivate(marker)
	{
		(void)data;
		(void)marker;
	}
#pragma omp target teams distribute parallel for device(device) num_teams(7) thread_limit(96)
	for (int i = 0; i < 7 * 96; i++) {
	}
}

static void check_mapped_data(int device, uint32_t *data)
{
	const size_t start = 1001, count = WORDS / 2;

	fill(data, 1);
#pragma omp target enter data device(device) map(to : data[0 : WORDS])
	memset(data, 0, BYTES);
#pragma omp target update device(device) from(data[0 : WORDS])
	require(matches(data, 0, WORDS, 1), "update from");

	fill(data, 2);
#pragma omp target update device(device) to(data[start : count])
	launch_empty_kernels(device, data);
	memset(data, 0, BYTES);
#pragma omp target exit data device(device) map(from : data[0 : WORDS])
	require(matches(data, start, start + count, 2), "update to a section");
	require(matches(data, 0, start, 1) && matches(data, start + count, WORDS, 1),
		"leaving the rest alone");
}

/* Never within one device: libcuda does that with a kernel of its own. */
static void check_memcpy(int first, int second, uint32_t *data)
{
	int host = omp_get_initial_device();
	void *on_first = omp_target_alloc(BYTES, first);
	void *on_second = first == second ? on_first : omp_target_alloc(BYTES, second);

	require(on_first && on_second, "omp_target_alloc");
	fill(data, 3 + (uint32_t)first);
	require(!omp_target_memcpy(on_first, data, BYTES, 0, 0, first, host), "copying up");
	if (first != second) {
		require(!omp_target_memcpy(on_second, on_first, BYTES, 0, 0, second, first),
			"copying across");
		omp_target_free(on_first, first);
	}
	memset(data, 0, BYTES);
	require(!omp_target_memcpy(data, on_second, BYTES, 0, 0, host, second), "copying down");
	require(matches(data, 0, WORDS, 3 + (uint32_t)first), "omp_target_memcpy");
	omp_target_free(on_second, second);
}

int main(void)
{
	uint32_t *data = malloc(BYTES);
	int devices = omp_get_num_devices();

	require(data != NULL, "malloc");
	require(devices > 0, "finding a device");
	for (int device = 0; device < devices; device++) {
		check_mapped_data(device, data);
		check_memcpy(device, (device + 1) % devices, data);
	}
	free(data);
	puts("ok");
	return EXIT_SUCCESS;
}
