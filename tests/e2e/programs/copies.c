// Copies between devices. The test decides which of them share a server.
#include "tests/e2e/programs/scenario.h"

#include <omp.h>
#include <stdint.h>
#include <stdlib.h>

struct array {
	uint64_t *cells;
	size_t count;
	int device;
};

#pragma omp begin declare target
// Incompressible, and different for every seed.
static uint64_t noise(uint64_t seed, uint64_t index)
{
	uint64_t value = (index + (seed << 40) + 1) * 0x9e3779b97f4a7c15;

	return (value ^ value >> 29) * 0xbf58476d1ce4e5b9;
}
#pragma omp end declare target

static struct array allocate(int device, size_t count)
{
	struct array array = {omp_target_alloc(count * sizeof(uint64_t), device), count, device};

	assert(array.cells);
	return array;
}

static void fill(struct array array, uint64_t seed)
{
	uint64_t *cells = array.cells;
	size_t count = array.count;

#pragma omp target is_device_ptr(cells) device(array.device)
	for (size_t i = 0; i < count; i++)
		cells[i] = noise(seed, i);
}

static void check(struct array array, uint64_t seed)
{
	uint64_t *cells = array.cells;
	size_t count = array.count, right = 0;

#pragma omp target is_device_ptr(cells) device(array.device) map(tofrom : right)
	for (size_t i = 0; i < count; i++)
		right += cells[i] == noise(seed, i);
	assert(right == count);
}

static void copy(struct array to, struct array from)
{
	int status = omp_target_memcpy(to.cells, from.cells, to.count * sizeof(uint64_t), 0, 0,
				       to.device, from.device);

	assert(status == 0);
}

static size_t count_given(void)
{
	return strtoul(argument, NULL, 10) / sizeof(uint64_t);
}

void list(void)
{
	printf("%d\n", omp_get_num_devices());
}

void line(void)
{
	struct array from = allocate(0, count_given()), to = allocate(1, count_given());

	fill(from, 1);
	copy(to, from);
	fill(from, 2);
	check(to, 1);
	pause_for_test();
}

void line_async(void)
{
	struct array from = allocate(0, count_given()), to = allocate(1, count_given());
	omp_depend_t after;

#pragma omp depobj(after) depend(inout : from)
#pragma omp task depend(out : from)
	fill(from, 1);
	assert(omp_target_memcpy_async(to.cells, from.cells, to.count * sizeof(uint64_t), 0, 0, 1,
				       0, 1, &after) == 0);
#pragma omp taskwait
	check(to, 1);
}

// Rows of an odd length, so that they straddle every boundary in a buffer.
static void copy_box(int async)
{
	enum {
		WIDTH = 1001,
		FROM_WIDTH = 1024,
		TO_WIDTH = 1100
	};
	size_t rows = count_given() / WIDTH, right = 0, volume[] = {rows, WIDTH};
	size_t from_shape[] = {rows + 1, FROM_WIDTH}, from_corner[] = {1, 3};
	size_t to_shape[] = {rows + 2, TO_WIDTH}, to_corner[] = {2, 50};
	struct array from = allocate(0, from_shape[0] * FROM_WIDTH);
	struct array to = allocate(1, to_shape[0] * TO_WIDTH);
	uint64_t *cells = to.cells;

	fill(from, 1);
	fill(to, 2);
	if (async)
		omp_target_memcpy_rect_async(cells, from.cells, sizeof(uint64_t), 2, volume,
					     to_corner, from_corner, to_shape, from_shape, 1, 0, 0,
					     NULL);
	else
		omp_target_memcpy_rect(cells, from.cells, sizeof(uint64_t), 2, volume, to_corner,
				       from_corner, to_shape, from_shape, 1, 0);
#pragma omp taskwait
#pragma omp target is_device_ptr(cells) device(1) map(tofrom : right)
	for (size_t i = 0; i < (rows + 2) * TO_WIDTH; i++) {
		size_t row = i / TO_WIDTH - 2, column = i % TO_WIDTH - 50;

		right += cells[i] == (row < rows && column < WIDTH
					      ? noise(1, (row + 1) * FROM_WIDTH + column + 3)
					      : noise(2, i));
	}
	assert(right == to.count);
}

void box(void)
{
	copy_box(0);
}

void box_async(void)
{
	copy_box(1);
}

// Sizes around those of a piece and of an inbox, at odd offsets.
void awkward_sizes(void)
{
	static const size_t sizes[] = {1,	262143,	 262144, 262145, 2097151,
				       2097152, 2097153, 3,	 5000001};
	enum {
		MOST = 5000016
	};
	struct array from = allocate(0, MOST / 8), to = allocate(1, MOST / 8);
	static uint8_t source[MOST], before[MOST], after[MOST];
	int host = omp_get_initial_device();

	for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++) {
		fill(from, i);
		omp_target_memcpy(source, from.cells, MOST, 0, 0, host, 0);
		omp_target_memcpy(before, to.cells, MOST, 0, 0, host, 1);
		omp_target_memcpy(to.cells, from.cells, sizes[i], 5, 3, 1, 0);
		omp_target_memcpy(after, to.cells, MOST, 0, 0, host, 1);
		for (size_t at = 0; at < MOST; at++)
			assert(after[at] == (at - 5 < sizes[i] ? source[at - 2] : before[at]));
	}
}

// A thread for every ordered pair of devices, all copying at once.
void all_pairs(void)
{
	int devices = omp_get_num_devices();

#pragma omp parallel num_threads(devices *devices)
	{
		int pair = omp_get_thread_num();
		struct array from = allocate(pair / devices, count_given());
		struct array to = allocate(pair % devices, count_given());

		assert(omp_get_num_threads() == devices * devices);
		for (uint64_t round = 0; round < 3; round++) {
			uint64_t seed = 10 * (uint64_t)pair + round;

			fill(from, seed);
#pragma omp barrier
			copy(to, from);
			fill(from, 1000);
			check(to, seed);
		}
	}
}

// One thread passes an array round all the devices, and only waits at the end.
void round_robin(void)
{
	int devices = omp_get_num_devices();
	struct array arrays[64];

	for (int device = 0; device < devices; device++)
		arrays[device] = allocate(device, count_given());
	fill(arrays[0], 1);
	for (int hop = 0; hop < 3 * devices; hop++) {
		copy(arrays[(hop + 1) % devices], arrays[hop % devices]);
		fill(arrays[hop % devices], 2);
	}
	check(arrays[0], 1);
}

enum {
	LARGE = 1 << 20 // cells, which no inbox holds at once
};

// The argument is "FROM TO CULPRIT".
static void copy_after(void (*mishap)(struct array *culprit))
{
	struct array arrays[] = {allocate(0, LARGE), allocate(1, LARGE)};
	int from = argument[0] - '0', to = argument[2] - '0';

	mishap(&arrays[argument[4] - '0']);
	copy(arrays[to], arrays[from]);
	omp_get_wtime();
	check(arrays[to], 0);
	puts("went on");
}

static void lose_address(struct array *culprit)
{
	culprit->cells += 2L * LARGE;
}

static void crash_late(struct array *culprit)
{
	volatile int *volatile nowhere = NULL;

#pragma omp target is_device_ptr(nowhere) device(culprit -> device) // line: crash
	{
		for (volatile int i = 0; i < 50000000; i++)
			continue;
		*nowhere = 1; // NOLINT(clang-analyzer-core.NullDereference)
	}
}

static void free_twice(struct array *culprit)
{
	struct array spare = allocate(culprit->device, 1);

	omp_target_free(spare.cells, spare.device);
	omp_target_free(spare.cells, spare.device);
}

void refused(void)
{
	copy_after(lose_address);
}

void crashed(void)
{
	copy_after(crash_late);
}

void failed_earlier(void)
{
	copy_after(free_twice);
}

// Device 1 is left waiting for a copy that device 0 never reaches.
void stalled(void)
{
	struct array from = allocate(0, LARGE), to = allocate(1, LARGE);

#pragma omp target device(0)
	for (volatile int forever = 1; forever;)
		continue;
	copy(to, from);
	pause_for_test();
}
