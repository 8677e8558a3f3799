/* Entering: which entry an item stands for, the counts, and what is copied in. */
#include "tests/unit/mapping/fixture.h"

static void an_absent_item_creates_an_entry_of_its_own_size(void **state UNUSED)
{
	enter(map(ALLOC, A, SIZE));
	assert_false(is_present(A - 1));
	assert_int_equal(at(A + SIZE - 1).device_address, at(A).device_address + SIZE - 1);
	assert_false(is_present(A + SIZE));
	assert_int_equal(at(A).references, 1);
	assert_int_equal(at(A).device, UNWRITTEN);
}

static void an_item_inside_an_entry_uses_it(void **state UNUSED)
{
	enter(map(ALLOC, A, SIZE));
	enter(map(ALLOC, A + 4, SIZE - 4));
	assert_int_equal(machine.plan.allocations.count, 0);
	assert_int_equal(at(A).references, 2);
}

static void items_that_only_touch_get_separate_entries(void **state UNUSED)
{
	enter(map(ALLOC, A + 8, 8), map(ALLOC, A, 8), map(ALLOC, A + 16, 8));
	assert_int_equal(machine.plan.allocations.count, 3);
}

static void a_partial_overlap_is_refused(void **state UNUSED)
{
	enter(map(ALLOC, A, SIZE));
	assert_refused(CONSTRUCT(OMR_CONSTRUCT_ENTER, map(TO, A - 1, SIZE)), OMR_ERR_MAPPING);
	assert_refused(CONSTRUCT(OMR_CONSTRUCT_ENTER, map(TO, A + 1, SIZE)), OMR_ERR_MAPPING);
	assert_refused(CONSTRUCT(OMR_CONSTRUCT_TARGET, map(TO, A - 1, SIZE + 2)), OMR_ERR_MAPPING);
}

static void sized_items_are_taken_in_order(void **state UNUSED)
{
	assert_refused(CONSTRUCT(OMR_CONSTRUCT_ENTER, map(TO, A, 8), map(TO, A, SIZE)),
		       OMR_ERR_MAPPING);
	enter(map(TO, A, SIZE), map(TO, A, 8));
	assert_int_equal(machine.plan.allocations.count, 1);
}

static void an_implicit_item_stands_for_its_part_of_the_first_entry(void **state UNUSED)
{
	enter(map(ALLOC, A + 4, 4), map(ALLOC, A + 12, 4));
	enter(map(TO | ALWAYS | IMPLICIT, A, SIZE));
	assert_false(is_present(A));
	assert_int_equal(at(A + 4).references, 2);
	assert_int_equal(at(A + 4).device, INITIAL);
	assert_int_equal(at(A + 12).references, 1);
	assert_int_equal(machine.plan.upload_size, 4);
}

static void present_needs_the_whole_range_in_one_entry(void **state UNUSED)
{
	enter(map(ALLOC, A, 8), map(ALLOC, A + 8, 8));
	assert_refused(CONSTRUCT(OMR_CONSTRUCT_ENTER, map(PRESENT, B, 8)), OMR_ERR_MAPPING);
	assert_refused(CONSTRUCT(OMR_CONSTRUCT_ENTER, map(PRESENT, A, 16)), OMR_ERR_MAPPING);
	assert_refused(CONSTRUCT(OMR_CONSTRUCT_TARGET, map(PRESENT | IMPLICIT, A, 16)),
		       OMR_ERR_MAPPING);
	enter(map(PRESENT, A, 8));
	assert_int_equal(at(A).references, 2);
}

static void present_is_not_met_by_the_same_construct(void **state UNUSED)
{
	assert_refused(CONSTRUCT(OMR_CONSTRUCT_ENTER, map(TO, A, SIZE), map(PRESENT, A, 8)),
		       OMR_ERR_MAPPING);
}

static void a_zero_length_item_with_present_must_match(void **state UNUSED)
{
	assert_refused(CONSTRUCT(OMR_CONSTRUCT_ENTER, map(PRESENT, A, 0)), OMR_ERR_MAPPING);
	enter(section(ALLOC, A, A + 8, 8));
	enter(map(PRESENT, A, 0));
	assert_int_equal(at(A + 8).references, 2);
}

static void a_zero_length_item_creates_nothing(void **state UNUSED)
{
	enter(map(TO, A, 0));
	assert_null(omr_table_next(&machine.table, NULL));
}

static void a_zero_length_item_matches_what_a_later_item_maps(void **state UNUSED)
{
	target(map(ARGUMENT, A + 4, 0), map(ARGUMENT, A, SIZE));
	assert_int_equal(machine.outcome.arguments.at[0], machine.outcome.arguments.at[1] + 4);
	assert_int_not_equal(machine.outcome.arguments.at[0], A + 4);
}

static void an_entry_gains_one_reference_however_many_items_name_it(void **state UNUSED)
{
	enter(map(ALLOC, S, SIZE), map(TO, S, 4), map(TO, S + 8, 4), map(ALLOC, S, 0));
	assert_int_equal(at(S).references, 1);
}

static void holds_are_counted_apart_and_also_once(void **state UNUSED)
{
	enter(map(HOLD, A, SIZE), map(HOLD, A, 8));
	assert_int_equal(at(A).references, 0);
	assert_int_equal(at(A).holds, 1);

	enter(map(HOLD, A, SIZE), map(ALLOC, A, 8));
	assert_int_equal(at(A).references, 1);
	assert_int_equal(at(A).holds, 2);
}

static void only_the_to_members_of_a_new_struct_are_copied(void **state UNUSED)
{
	enter(map(ALLOC, S, SIZE), map(TO, S + 8, 4), map(FROM, S + 12, 4));
	assert_int_equal(at(S + 7).device, UNWRITTEN);
	assert_int_equal(at(S + 8).device, INITIAL);
	assert_int_equal(machine.plan.upload_size, 4);
}

static void an_old_entry_is_copied_to_only_with_always(void **state UNUSED)
{
	enter(map(ALLOC, A, SIZE));
	enter(map(TO, A, SIZE));
	enter(map(ALWAYS, A, SIZE));
	assert_int_equal(at(A).device, UNWRITTEN);
	enter(map(TO | ALWAYS, A, SIZE));
	assert_int_equal(at(A).device, INITIAL);
}

static void adjacent_items_of_one_entry_travel_together(void **state UNUSED)
{
	enter(map(ALLOC, A, SIZE), map(TO, A, 8), map(TO, A + 8, 8));
	assert_int_equal(machine.plan.uploads.count, 1);
	assert_int_equal(machine.plan.upload_size, 16);
}

static void a_private_item_gets_a_buffer_that_the_table_never_sees(void **state UNUSED)
{
	enter(map(ALLOC, A, SIZE));
	target(map(PRIVATE | TOFROM | ARGUMENT, A, SIZE), map(PRIVATE, B, SIZE));
	assert_int_equal(machine.outcome.privates[A - HOST], INITIAL);
	assert_int_equal(machine.outcome.privates[B - HOST], UNWRITTEN);
	assert_int_equal(machine.outcome.mapped[A - HOST], UNWRITTEN);
	assert_int_equal(machine.outcome.arguments.at[0], device_address(machine.time, A, true));
	assert_int_equal(machine.plan.download_size, 0);
	assert_false(is_present(B));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		machine_test(an_absent_item_creates_an_entry_of_its_own_size),
		machine_test(an_item_inside_an_entry_uses_it),
		machine_test(items_that_only_touch_get_separate_entries),
		machine_test(a_partial_overlap_is_refused),
		machine_test(sized_items_are_taken_in_order),
		machine_test(an_implicit_item_stands_for_its_part_of_the_first_entry),
		machine_test(present_needs_the_whole_range_in_one_entry),
		machine_test(present_is_not_met_by_the_same_construct),
		machine_test(a_zero_length_item_with_present_must_match),
		machine_test(a_zero_length_item_creates_nothing),
		machine_test(a_zero_length_item_matches_what_a_later_item_maps),
		machine_test(an_entry_gains_one_reference_however_many_items_name_it),
		machine_test(holds_are_counted_apart_and_also_once),
		machine_test(only_the_to_members_of_a_new_struct_are_copied),
		machine_test(an_old_entry_is_copied_to_only_with_always),
		machine_test(adjacent_items_of_one_entry_travel_together),
		machine_test(a_private_item_gets_a_buffer_that_the_table_never_sees),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
