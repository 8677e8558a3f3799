#include "core/util/ranges.h"

#include "core/util/array.h"
#include "tests/unit/unit.h"

static struct omr_range low = {.begin = 10, .end = 20}, high = {.begin = 30, .end = 40};

static struct omr_ranges low_and_high(void)
{
	struct omr_ranges set = {0};

	assert_true(omr_ranges_insert(&set, &high));
	assert_true(omr_ranges_insert(&set, &low));
	return set;
}

static void an_empty_set_finds_nothing(void **state UNUSED)
{
	const struct omr_ranges set = {0};

	assert_null(omr_ranges_containing(&set, 0));
	assert_null(omr_ranges_from(&set, 0));
	assert_null(omr_ranges_up_to(&set, UINT64_MAX));
}

static void a_range_contains_its_begin_but_not_its_end(void **state UNUSED)
{
	const struct omr_ranges set = low_and_high();

	assert_null(omr_ranges_containing(&set, 9));
	assert_ptr_equal(omr_ranges_containing(&set, 10), &low);
	assert_ptr_equal(omr_ranges_containing(&set, 19), &low);
	assert_null(omr_ranges_containing(&set, 20));
}

static void from_finds_the_first_range_that_ends_after(void **state UNUSED)
{
	const struct omr_ranges set = low_and_high();

	assert_ptr_equal(omr_ranges_from(&set, 0), &low);
	assert_ptr_equal(omr_ranges_from(&set, 19), &low);
	assert_ptr_equal(omr_ranges_from(&set, 20), &high);
	assert_null(omr_ranges_from(&set, 40));
	assert_null(omr_ranges_from(&set, UINT64_MAX));
}

static void up_to_finds_the_last_range_that_has_begun(void **state UNUSED)
{
	const struct omr_ranges set = low_and_high();

	assert_null(omr_ranges_up_to(&set, 9));
	assert_ptr_equal(omr_ranges_up_to(&set, 10), &low);
	assert_ptr_equal(omr_ranges_up_to(&set, 29), &low);
	assert_ptr_equal(omr_ranges_up_to(&set, 30), &high);
	assert_ptr_equal(omr_ranges_up_to(&set, UINT64_MAX), &high);
}

static void every_kind_of_overlap_is_refused(void **state UNUSED)
{
	struct omr_range overlaps[] = {
		{.begin = 10, .end = 20}, {.begin = 12, .end = 18}, {.begin = 5, .end = 11},
		{.begin = 19, .end = 25}, {.begin = 25, .end = 45}, {.begin = 0, .end = UINT64_MAX},
	};
	struct omr_ranges set = low_and_high();

	for (size_t i = 0; i < OMR_LENGTH(overlaps); i++)
		assert_false(omr_ranges_insert(&set, &overlaps[i]));
	assert_ptr_equal(omr_ranges_next(&low), &high);
}

static void ranges_may_touch_and_come_in_order(void **state UNUSED)
{
	struct omr_ranges set = low_and_high();
	struct omr_range between = {.begin = 20, .end = 30};

	assert_true(omr_ranges_insert(&set, &between));
	assert_ptr_equal(omr_ranges_next(&low), &between);
	assert_ptr_equal(omr_ranges_next(&between), &high);
	assert_null(omr_ranges_next(&high));
}

static void removing_a_range_frees_its_addresses(void **state UNUSED)
{
	struct omr_ranges set = low_and_high();
	struct omr_range wider = {.begin = 5, .end = 25};

	omr_ranges_remove(&set, &low);
	assert_null(omr_ranges_containing(&set, 10));
	assert_true(omr_ranges_insert(&set, &wider));
	assert_ptr_equal(omr_ranges_containing(&set, 30), &high);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_empty_set_finds_nothing),
		cmocka_unit_test(a_range_contains_its_begin_but_not_its_end),
		cmocka_unit_test(from_finds_the_first_range_that_ends_after),
		cmocka_unit_test(up_to_finds_the_last_range_that_has_begun),
		cmocka_unit_test(every_kind_of_overlap_is_refused),
		cmocka_unit_test(ranges_may_touch_and_come_in_order),
		cmocka_unit_test(removing_a_range_frees_its_addresses),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
