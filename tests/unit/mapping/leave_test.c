/* Leaving and updating: the counts, and what is copied out. */
#include "tests/unit/mapping/fixture.h"

static void a_target_copies_in_runs_and_copies_out(void **state UNUSED)
{
	target(map(TOFROM, A, SIZE), map(TO, B, SIZE));
	assert_int_equal(at(A).host, kernel(INITIAL));
	assert_int_equal(at(B).host, INITIAL);
	assert_null(omr_table_next(&machine.table, NULL));
}

static void a_target_inside_a_data_region_moves_nothing(void **state UNUSED)
{
	enter(map(TO, A, SIZE));
	target(map(TOFROM, A, SIZE));
	assert_int_equal(machine.plan.upload_size + machine.plan.download_size, 0);
	assert_int_equal(at(A).references, 1);
}

static void a_target_leaves_the_entries_that_it_entered(void **state UNUSED)
{
	enter(map(ALLOC, A + 8, 8));
	target(map(IMPLICIT, A, SIZE), map(ALLOC, A, 4));
	assert_false(is_present(A));
	assert_int_equal(at(A + 8).references, 1);
}

static void the_last_reference_copies_out_and_frees(void **state UNUSED)
{
	enter(map(ALLOC, A, SIZE));
	enter(map(ALLOC, A, SIZE));
	leave(map(FROM, A, SIZE));
	assert_int_equal(at(A).host, INITIAL);
	leave(map(FROM, A, 8));
	assert_int_equal(at(A + 7).host, UNWRITTEN);
	assert_int_equal(at(A + 8).host, INITIAL);
	assert_false(is_present(A + 8));
}

static void always_copies_out_of_an_entry_that_stays(void **state UNUSED)
{
	enter(map(ALLOC, A, SIZE));
	target(map(FROM | ALWAYS, A, SIZE));
	assert_int_equal(at(A).host, kernel(UNWRITTEN));
	assert_true(is_present(A));
}

static void an_entry_loses_one_reference_however_many_items_name_it(void **state UNUSED)
{
	enter(map(ALLOC, S, SIZE));
	enter(map(ALLOC, S, SIZE));
	leave(map(FROM, S, 4), map(FROM, S + 8, 4));
	assert_int_equal(at(S).references, 1);

	leave(map(FROM, S, 4), map(FROM, S + 8, 4));
	assert_int_equal(machine.plan.download_size, 8);
}

static void absent_and_partly_present_items_do_nothing(void **state UNUSED)
{
	enter(map(ALLOC, A, 8));
	leave(map(FROM | ALWAYS, B, SIZE), map(FROM | ALWAYS | DELETE, A, SIZE));
	assert_int_equal(machine.plan.download_size, 0);
	assert_int_equal(at(A).references, 1);
}

static void an_implicit_item_leaves_the_part_that_is_present(void **state UNUSED)
{
	enter(map(ALLOC, A + 8, 8));
	leave(map(FROM | IMPLICIT, A, SIZE));
	assert_int_equal(machine.plan.download_size, 8);
	assert_false(is_present(A + 8));
}

static void exit_data_checks_present(void **state UNUSED)
{
	enter(map(ALLOC, A, SIZE));
	assert_refused(CONSTRUCT(OMR_CONSTRUCT_EXIT, map(FROM, A, SIZE), map(PRESENT, B, SIZE)),
		       OMR_ERR_MAPPING);
}

static void delete_drops_every_reference_before_any_copy(void **state UNUSED)
{
	enter(map(ALLOC, A, SIZE));
	enter(map(ALLOC, A, SIZE));
	leave(map(FROM, A, SIZE), map(DELETE, A, SIZE));
	assert_int_equal(at(A).host, UNWRITTEN);
	assert_false(is_present(A));
}

static void a_hold_outlasts_release_and_delete(void **state UNUSED)
{
	enter(map(HOLD, A, SIZE), map(ALLOC, A, SIZE));
	leave(map(FROM | DELETE, A, SIZE));
	leave(map(FROM, A, SIZE));
	assert_int_equal(at(A).references, 0);
	assert_int_equal(at(A).host, INITIAL);

	leave(map(FROM | HOLD, A, SIZE));
	assert_int_equal(at(A).host, UNWRITTEN);
	assert_false(is_present(A));
}

static void declared_and_associated_entries_stay_and_copy_only_with_always(void **state UNUSED)
{
	machine_pin(&machine, OMR_ORIGIN_DECLARED, A, SIZE);
	machine_pin(&machine, OMR_ORIGIN_ASSOCIATED, B, SIZE);
	target(map(TOFROM, A, SIZE), map(TOFROM, B, SIZE));
	assert_int_equal(machine.plan.upload_size + machine.plan.download_size, 0);

	leave(map(FROM | ALWAYS | DELETE, A, SIZE), map(FROM | ALWAYS | DELETE, B, SIZE));
	assert_int_equal(machine.plan.download_size, 2 * SIZE);
	assert_true(is_present(A));
	assert_true(is_present(B));
}

static void an_update_copies_either_way_and_leaves_the_counts(void **state UNUSED)
{
	enter(map(ALLOC, A, SIZE), map(ALLOC, B, SIZE));
	update(map(TO, A + 4, 4), map(FROM, B + 4, 4));
	assert_int_equal(at(A + 4).device, INITIAL);
	assert_int_equal(at(B + 4).host, UNWRITTEN);
	assert_int_equal(machine.plan.upload_size, 4);
	assert_int_equal(machine.plan.download_size, 4);
	assert_int_equal(at(A).references, 1);
}

static void an_update_skips_what_is_not_all_in_one_entry(void **state UNUSED)
{
	enter(map(ALLOC, A, 8), map(ALLOC, A + 8, 8));
	update(map(TO, B, SIZE), map(TO, A, 16), map(TO | IMPLICIT, A, 16),
	       strided(TO, (struct omr_span){.address = A, .size = 1, .repeats = 1, .stride = 8}));
	assert_int_equal(machine.plan.upload_size, 0);
	assert_false(is_present(B));
}

static void an_update_with_present_fails_instead(void **state UNUSED)
{
	enter(map(ALLOC, A, 8));
	assert_refused(CONSTRUCT(OMR_CONSTRUCT_UPDATE, map(TO | PRESENT, A, 9)), OMR_ERR_MAPPING);
	assert_error_mentions("'present' motion modifier");
}

static void a_strided_update_is_one_transfer_that_skips_the_gaps(void **state UNUSED)
{
	enter(map(ALLOC, A, SIZE));
	update(strided(TO, (struct omr_span){.address = A, .size = 4, .repeats = 2, .stride = 10}));
	assert_int_equal(machine.plan.uploads.count, 1);
	for (unsigned i = 0; i < SIZE; i++)
		assert_int_equal(at(A + i).device, i % 10 < 4 ? INITIAL : UNWRITTEN);
}

static void a_strided_update_goes_around_an_attached_pointer(void **state UNUSED)
{
	enter(map(ALLOC, S, SIZE), through(ALLOC, S + 8, A, SIZE));
	update(strided(FROM,
		       (struct omr_span){.address = S, .size = 3, .repeats = 5, .stride = 4}));
	assert_int_equal(host_pointer(S + 8), A);
	assert_int_equal(machine.plan.download_size, 4 * 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		machine_test(a_target_copies_in_runs_and_copies_out),
		machine_test(a_target_inside_a_data_region_moves_nothing),
		machine_test(a_target_leaves_the_entries_that_it_entered),
		machine_test(the_last_reference_copies_out_and_frees),
		machine_test(always_copies_out_of_an_entry_that_stays),
		machine_test(an_entry_loses_one_reference_however_many_items_name_it),
		machine_test(absent_and_partly_present_items_do_nothing),
		machine_test(an_implicit_item_leaves_the_part_that_is_present),
		machine_test(exit_data_checks_present),
		machine_test(delete_drops_every_reference_before_any_copy),
		machine_test(a_hold_outlasts_release_and_delete),
		machine_test(declared_and_associated_entries_stay_and_copy_only_with_always),
		machine_test(an_update_copies_either_way_and_leaves_the_counts),
		machine_test(an_update_skips_what_is_not_all_in_one_entry),
		machine_test(an_update_with_present_fails_instead),
		machine_test(a_strided_update_is_one_transfer_that_skips_the_gaps),
		machine_test(a_strided_update_goes_around_an_attached_pointer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
