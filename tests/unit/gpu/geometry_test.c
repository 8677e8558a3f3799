/* The shapes that no clang 19 program can ask for. tests/e2e/gpu holds the rest against stock. */
#include <string.h>

#include "plugins/common/geometry.h"
#include "tests/unit/unit.h"

static int remarks;

static void count_remark(UNUSED enum omr_log_level audience, UNUSED const char *format, ...)
{
	remarks++;
}

static const struct omr_gpu_limits limits = {
	.warp_size = 32,
	.default_threads = 128,
	.default_blocks = 3200,
	.max_threads = 1024,
	.max_block = {1024, 1024, 64},
	.max_blocks = {INT32_MAX, 65535, 65535},
	.max_grid = UINT64_MAX,
	.max_shared_memory = 1000,
};
static struct omr_settings settings = {.log = count_remark};
static struct omr_geometry geometry;
static struct omr_error err;

static bool choose(enum omr_kernel_mode mode, struct omr_launch launch)
{
	const struct omr_kernel_info info = {.name = "k", .mode = mode};
	const struct omr_gpu_needs needs = {.shared_memory = 10};

	remarks = 0;
	return omr_geometry_choose(
		&(struct omr_launch_constraints){&settings, &limits, &info, &needs}, &launch,
		&geometry, &err);
}

static void bare_kernels_keep_three_dimensions(UNUSED void **state)
{
	const struct omr_geometry expected = {{5, 6, 1}, {2, 3, 4}, 0};

	assert_true(
		choose(OMR_MODE_BARE, (struct omr_launch){.teams = {5, 6}, .threads = {2, 3, 4}}));
	assert_memory_equal(&geometry, &expected, sizeof(expected));
}

static void every_dimension_of_a_bare_kernel_is_bounded(UNUSED void **state)
{
	assert_false(choose(OMR_MODE_BARE, (struct omr_launch){.threads = {1, 1, 65}}));
	assert_non_null(strstr(err.text, "65 threads in one dimension, but can have 64"));
	assert_false(choose(OMR_MODE_BARE, (struct omr_launch){.teams = {1, 65536}}));
	assert_non_null(strstr(err.text, "65536 blocks in one dimension, but can have 65535"));
	assert_false(choose(OMR_MODE_BARE, (struct omr_launch){.threads = {32, 33}}));
	assert_non_null(strstr(err.text, "1056 threads, but can have 1024"));
}

static void a_kernel_without_a_loop_gets_a_thread_for_each_iteration(UNUSED void **state)
{
	assert_true(choose(OMR_MODE_NO_LOOP, (struct omr_launch){.trip_count = 128 * 100000 + 1}));
	assert_int_equal(geometry.threads[0], 128);
	assert_int_equal(geometry.blocks[0], 100001);
}

/* Clamping would leave iterations undone. */
static void a_kernel_without_a_loop_is_refused_if_the_grid_is_too_small(UNUSED void **state)
{
	assert_false(choose(OMR_MODE_NO_LOOP, (struct omr_launch){.trip_count = 1ull << 40}));
	assert_non_null(strstr(err.text, "8589934592 blocks, but can have 2147483647"));
}

static void extreme_requests_do_not_wrap(UNUSED void **state)
{
	assert_true(choose(OMR_MODE_GENERIC, (struct omr_launch){.threads = {UINT32_MAX}}));
	assert_int_equal(geometry.threads[0], 1024);
	assert_int_equal(remarks, 1);

	assert_true(choose(OMR_MODE_SPMD, (struct omr_launch){.trip_count = UINT64_MAX}));
	assert_int_equal(geometry.blocks[0], 3200);
	assert_int_equal(remarks, 0);

	settings.shared_memory_size = UINT64_MAX;
	assert_false(choose(OMR_MODE_SPMD, (struct omr_launch){0}));
	settings.shared_memory_size = 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bare_kernels_keep_three_dimensions),
		cmocka_unit_test(every_dimension_of_a_bare_kernel_is_bounded),
		cmocka_unit_test(a_kernel_without_a_loop_gets_a_thread_for_each_iteration),
		cmocka_unit_test(a_kernel_without_a_loop_is_refused_if_the_grid_is_too_small),
		cmocka_unit_test(extreme_requests_do_not_wrap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
