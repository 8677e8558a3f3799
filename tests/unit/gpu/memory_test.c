/* A GPU backend's pool, staging and queue, through its table and over a fake driver. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "core/util/array.h"
#include "plugins/backend.h"
#include "tests/unit/gpu/driver_log.h"
#include "tests/unit/unit.h"

#define MIB ((uint64_t)1 << 20)

static const struct omr_backend *backend;
static struct omr_error err;

static int open_device(UNUSED void **state)
{
	static const struct omr_settings settings = {.device_count = 1};

	clear_log();
	return !backend->open(0, &settings, &err);
}

static int close_device(UNUSED void **state)
{
	backend->close();
	assert_no_violation();
	assert_logged("\"leaks\":0,");
	return 0;
}

static uint64_t allocate(uint64_t size)
{
	uint64_t address;

	assert_true(backend->allocate(size, &address, &err));
	assert_int_equal(address % OMR_BACKEND_ALIGNMENT, 0);
	return address;
}

static bool is_idle(void)
{
	struct omr_progress progress;

	assert_true(backend->progress(false, &progress, &err));
	return progress.idle;
}

static void a_released_block_serves_a_similar_size_without_a_wait(UNUSED void **state)
{
	uint64_t first = allocate(100000);

	assert_true(backend->write(first, "queued", 6, &err));
	backend->release(first, 100000);
	assert_int_not_equal(allocate(200000), first);
	assert_int_equal(allocate(100100), first);
	assert_false(is_idle());
}

static void spare_blocks_make_way_when_the_device_is_full(UNUSED void **state)
{
	uint64_t spare = allocate(12 * MIB), address;

	allocate(40 * MIB);
	assert_true(backend->write(spare, "still in use", 12, &err));
	backend->release(spare, 12 * MIB);
	allocate(20 * MIB);

	assert_false(backend->allocate(5 * MIB, &address, &err));
	assert_int_equal(err.cause, OMR_ERR_NO_MEMORY);
	assert_false(backend->allocate(UINT64_MAX, &address, &err));
	assert_int_equal(err.cause, OMR_ERR_NO_MEMORY);
	allocate(4 * MIB);
}

/* The fake driver never reuses an address, so a new one means that the driver had the old back. */
static void no_more_than_a_quarter_of_the_device_stays_spare(UNUSED void **state)
{
	uint64_t first = allocate(18 * MIB);

	backend->release(first, 18 * MIB);
	assert_int_not_equal(allocate(18 * MIB), first);
}

static void a_read_fetches_what_follows(UNUSED void **state)
{
	uint64_t address = allocate(3 * MIB);
	char byte;

	assert_true(backend->read(&byte, address, 1, 0, &err));
	assert_true(is_idle());
	assert_true(backend->read(&byte, address + 1, 1, 3 * MIB - 2, &err));
	assert_false(is_idle());
}

static void more_steps_than_the_queue_holds_keep_their_order(UNUSED void **state)
{
	uint64_t address = allocate(sizeof(int));
	int value;

	for (value = 1; value <= 1000; value++)
		assert_true(backend->write(address, &value, sizeof(value), &err));
	assert_true(backend->read(&value, address, sizeof(value), 0, &err));
	assert_int_equal(value, 1000);
}

static size_t random_below(size_t limit)
{
	return (size_t)random() % limit;
}

/* Sizes of every magnitude. Reads come in runs, and often leave fetched bytes behind. */
static void random_copies_match_plain_memory(UNUSED void **state)
{
	const size_t half = 4 * MIB, steps = getenv("OMR_TEST_FULL") ? 50000 : 3000;
	char *model = calloc(2, half), *bytes = malloc(half);
	uint64_t base = allocate(2 * half);

	srandom(1);
	assert_true(backend->write(base, model, 2 * half, &err));
	for (size_t step = 0; step < steps; step++) {
		size_t size = random_below((size_t)1 << random_below(23));
		size_t at = random_below(half), from = half + random_below(half - size + 1);
		size_t choice = random_below(step % 1000 < 600 ? 2 : 4); /* fill the queue first */

		if (choice == 0) {
			memset(bytes, (int)step, size);
			memcpy(model + from, bytes, size);
			assert_true(backend->write(base + from, bytes, size, &err));
		} else if (choice == 1) {
			size = omr_min(size, half - at);
			memcpy(model + at, model + from, size);
			assert_true(backend->copy(base + at, base + from, size, &err));
		}
		for (size_t reads = choice < 2 ? 0 : 3; reads && at + size <= 2 * half; reads--) {
			assert_true(
				backend->read(bytes, base + at, size, 2 * half - at - size, &err));
			assert_int_equal(memcmp(bytes, model + at, size), 0);
			at += size;
		}
	}
	free(model);
	free(bytes);
}

static void fetched_bytes_do_not_outlive_a_write(UNUSED void **state)
{
	uint64_t address = allocate(2);
	char byte;

	assert_true(backend->read(&byte, address, 1, 1, &err));
	assert_true(backend->write(address + 1, "x", 1, &err));
	assert_true(backend->read(&byte, address + 1, 1, 0, &err));
	assert_int_equal(byte, 'x');
}

#define with_device(test) cmocka_unit_test_setup_teardown(test, open_device, close_device)

static void allow(UNUSED const char *pattern, UNUSED enum omr_access access)
{
}

static void allow_libraries(UNUSED const char *directory)
{
}

int main(void)
{
	const struct omr_sandbox none = {.allow = allow, .allow_libraries = allow_libraries};
	const struct CMUnitTest tests[] = {
		with_device(a_released_block_serves_a_similar_size_without_a_wait),
		with_device(spare_blocks_make_way_when_the_device_is_full),
		with_device(no_more_than_a_quarter_of_the_device_stays_spare),
		with_device(a_read_fetches_what_follows),
		with_device(more_steps_than_the_queue_holds_keep_their_order),
		with_device(random_copies_match_plain_memory),
		with_device(fetched_bytes_do_not_outlive_a_write),
	};

	setenv("FAKE_MEMORY", "0x4000000", 1);
	setenv("FAKE_IGNORE_QUERIES", "1", 1);
	/* The backend asks for the driver by its soname, and so gets the one already loaded. */
	assert_non_null(dlopen(FAKE_DRIVER_PATH, RTLD_NOW));
	backend = dlsym(dlopen(BACKEND_PATH, RTLD_NOW), "omr_backend");
	assert_non_null(backend);
	assert_true(backend->sandbox_needs->prepare(&none, &err));
	return cmocka_run_group_tests(tests, NULL, NULL);
}
