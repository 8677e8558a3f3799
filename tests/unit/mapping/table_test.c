#include "core/mapping/table.h"

#include "tests/unit/mapping/clear_table.h"
#include "tests/unit/unit.h"

enum {
	DEVICE = 0x7000
};

static struct omr_table table;
static struct omr_error err;

static int tear_down(void **state UNUSED)
{
	clear_table(&table);
	return 0;
}

#define table_test(test) cmocka_unit_test_teardown(test, tear_down)

static struct omr_entry *insert(uint64_t begin, uint64_t end)
{
	struct omr_entry *entry = NULL;

	assert_true(omr_table_insert(&table, begin, end - begin, OMR_ORIGIN_MAPPED, &entry, &err));
	return entry;
}

static bool declare(uint32_t image, uint64_t begin, uint64_t end, uint64_t device)
{
	const struct omr_range range = {.begin = begin, .end = end};

	return omr_table_declare(&table, image, OMR_ORIGIN_DECLARED, &range, device, "variable",
				 &err);
}

static void empty_wrapping_and_overlapping_ranges_are_refused(void **state UNUSED)
{
	struct omr_entry *only = insert(100, 110), *entry = NULL;

	assert_false(omr_table_insert(&table, 200, 0, OMR_ORIGIN_MAPPED, &entry, &err));
	assert_int_equal(err.cause, OMR_ERR_INVALID);
	assert_false(omr_table_insert(&table, UINT64_MAX, 1, OMR_ORIGIN_MAPPED, &entry, &err));
	assert_int_equal(err.cause, OMR_ERR_INVALID);
	assert_false(omr_table_insert(&table, 109, 5, OMR_ORIGIN_MAPPED, &entry, &err));
	assert_int_equal(err.cause, OMR_ERR_MAPPING);
	assert_null(entry);
	assert_null(omr_table_next(&table, only));
}

static void entries_come_in_address_order(void **state UNUSED)
{
	struct omr_entry *high = insert(200, 210), *low = insert(0, 10);

	assert_ptr_equal(omr_table_next(&table, NULL), low);
	assert_ptr_equal(omr_table_next(&table, low), high);
	assert_null(omr_table_next(&table, high));
}

static void a_serial_is_never_reused(void **state UNUSED)
{
	struct omr_entry *first = insert(100, 110);
	const uint64_t serial = first->serial;

	omr_table_remove(&table, first);
	assert_int_not_equal(insert(100, 110)->serial, serial);
}

static void overlapping_finds_the_first_entry_that_shares_a_byte(void **state UNUSED)
{
	struct omr_entry *low = insert(100, 110), *high = insert(120, 130);

	assert_null(omr_table_overlapping(&table, 110, 10));
	assert_null(omr_table_overlapping(&table, 105, 0));
	assert_ptr_equal(omr_table_overlapping(&table, 110, 11), high);
	assert_ptr_equal(omr_table_overlapping(&table, 109, 100), low);
	assert_ptr_equal(omr_table_overlapping(&table, 50, UINT64_MAX), low);
}

static void a_pointer_matches_from_a_lower_base_to_the_last_byte(void **state UNUSED)
{
	struct omr_entry *entry = insert(100, 110);

	entry->base = 90;
	assert_null(omr_table_pointee(&table, 89));
	assert_ptr_equal(omr_table_pointee(&table, 90), entry);
	assert_ptr_equal(omr_table_pointee(&table, 109), entry);
	assert_null(omr_table_pointee(&table, 110));
	assert_null(omr_table_containing(&table, 90));
}

static void a_pointer_matches_from_the_first_byte_to_a_higher_base(void **state UNUSED)
{
	struct omr_entry *entry = insert(100, 110);

	entry->base = 120;
	assert_null(omr_table_pointee(&table, 99));
	assert_ptr_equal(omr_table_pointee(&table, 120), entry);
	assert_null(omr_table_pointee(&table, 121));
}

static void a_pointer_prefers_the_entry_around_it_then_the_one_below(void **state UNUSED)
{
	struct omr_entry *low = insert(100, 110), *high = insert(120, 130);

	low->base = 125;
	high->base = 105;
	assert_ptr_equal(omr_table_pointee(&table, 107), low);
	assert_ptr_equal(omr_table_pointee(&table, 115), low);
	assert_ptr_equal(omr_table_pointee(&table, 122), high);
}

static void an_entry_covers_no_range_that_leaves_it(void **state UNUSED)
{
	const struct omr_entry *entry = insert(100, 110);

	assert_true(omr_entry_covers(entry, 100, 10));
	assert_false(omr_entry_covers(entry, 99, 2));
	assert_false(omr_entry_covers(entry, 109, 2));
	assert_false(omr_entry_covers(entry, 111, 1));
	assert_false(omr_entry_covers(entry, 105, UINT64_MAX));
}

static void the_first_image_to_declare_a_variable_keeps_it(void **state UNUSED)
{
	assert_true(declare(1, 100, 110, DEVICE));
	assert_true(declare(2, 100, 110, DEVICE + 0x100));
	assert_false(declare(2, 100, 108, DEVICE + 0x100));
	assert_int_equal(omr_table_containing(&table, 100)->device, DEVICE);
}

static void an_image_forgets_only_its_own_entries(void **state UNUSED)
{
	struct omr_entry *mapped = insert(0, 10);

	assert_true(declare(1, 100, 110, DEVICE));
	assert_true(declare(2, 120, 130, DEVICE));
	for (uint64_t host = 0; host < 130; host += 10)
		omr_table_undeclare(&table, 1, host);
	assert_ptr_equal(omr_table_next(&table, NULL), mapped);
	assert_int_equal(omr_table_next(&table, mapped)->image, 2);
}

static void a_forgotten_variable_passes_to_the_next_image(void **state UNUSED)
{
	for (uint32_t image = 1; image <= 3; image++)
		assert_true(declare(image, 100, 110, DEVICE + image));
	omr_table_undeclare(&table, 2, 100);
	assert_int_equal(omr_table_containing(&table, 100)->device, DEVICE + 1);
	omr_table_undeclare(&table, 1, 100);
	assert_int_equal(omr_table_containing(&table, 100)->device, DEVICE + 3);
	omr_table_undeclare(&table, 3, 100);
	assert_null(omr_table_containing(&table, 100));
}

static void an_association_may_be_repeated_but_not_changed(void **state UNUSED)
{
	assert_true(omr_table_associate(&table, 100, 10, DEVICE, &err));
	assert_true(omr_table_associate(&table, 100, 10, DEVICE, &err));
	assert_false(omr_table_associate(&table, 100, 10, DEVICE + 1, &err));
	assert_false(omr_table_associate(&table, 100, 11, DEVICE, &err));
	assert_false(omr_table_associate(&table, 101, 9, DEVICE, &err));
	assert_int_equal(omr_entry_translate(omr_table_containing(&table, 104), 104), DEVICE + 4);
}

static void only_the_start_of_an_association_undoes_it(void **state UNUSED)
{
	insert(200, 210);
	assert_true(omr_table_associate(&table, 100, 10, DEVICE, &err));
	assert_false(omr_table_disassociate(&table, 101, &err));
	assert_false(omr_table_disassociate(&table, 200, &err));
	assert_true(omr_table_disassociate(&table, 100, &err));
	assert_false(omr_table_disassociate(&table, 100, &err));
	assert_int_equal(err.cause, OMR_ERR_MAPPING);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		table_test(empty_wrapping_and_overlapping_ranges_are_refused),
		table_test(entries_come_in_address_order),
		table_test(a_serial_is_never_reused),
		table_test(overlapping_finds_the_first_entry_that_shares_a_byte),
		table_test(a_pointer_matches_from_a_lower_base_to_the_last_byte),
		table_test(a_pointer_matches_from_the_first_byte_to_a_higher_base),
		table_test(a_pointer_prefers_the_entry_around_it_then_the_one_below),
		table_test(an_entry_covers_no_range_that_leaves_it),
		table_test(the_first_image_to_declare_a_variable_keeps_it),
		table_test(an_image_forgets_only_its_own_entries),
		table_test(a_forgotten_variable_passes_to_the_next_image),
		table_test(an_association_may_be_repeated_but_not_changed),
		table_test(only_the_start_of_an_association_undoes_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
