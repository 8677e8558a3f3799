/* Attachments, and the addresses that the kernel and the program are given. */
#include "tests/unit/mapping/fixture.h"

static void an_absent_pointer_gets_an_entry_and_is_attached(void **state UNUSED)
{
	enter(through(TO, P, A, SIZE));
	assert_int_equal(at(P).references, 1);
	assert_int_equal(device_pointer(P), at(A).device_address);
}

static void a_present_pointer_keeps_its_count(void **state UNUSED)
{
	enter(map(TO, S, SIZE));
	enter(through(TO, S, A, SIZE));
	assert_int_equal(at(S).references, 1);
	assert_int_equal(device_pointer(S), at(A).device_address);
}

static void a_pointer_is_written_again_only_for_a_new_value_or_pointee(void **state UNUSED)
{
	enter(map(TO, S, SIZE), through(TO, S, A, SIZE));
	enter(through(TO, S, A, SIZE));
	assert_int_equal(machine.plan.pointer_writes.count, 0);

	enter(through(TO, S, A + 8, 8));
	assert_int_equal(device_pointer(S), at(A + 8).device_address);

	leave(map(DELETE, A, SIZE));
	enter(through(TO, S, A + 8, 8));
	assert_int_equal(device_pointer(S), at(A + 8).device_address);
}

static void without_a_pointee_a_new_pointer_gets_its_host_value(void **state UNUSED)
{
	enter(map(ALLOC, Q, POINTER_SIZE));
	enter(map(ALLOC, S, SIZE), through(TO, S, A, 0), through(TO, Q, A, 0),
	      through(TO, P, A, 0));
	assert_int_equal(device_pointer(S), A);
	assert_false(at(S).attached);
	assert_int_equal(at(Q).device, UNWRITTEN);
	assert_false(is_present(P));
}

static void a_pointer_that_came_with_its_pointee_goes_with_it(void **state UNUSED)
{
	enter(through(TO, P, A, SIZE));
	target(through(TO, P, A, SIZE));
	assert_true(is_present(P));
	leave(through(FROM, P, A, SIZE));
	assert_false(is_present(P));
}

static void a_pointer_that_has_gained_a_reference_outlasts_its_pointee(void **state UNUSED)
{
	enter(through(TO, P, A, SIZE), through(TO, Q, B, SIZE));
	enter(map(ALLOC, P, POINTER_SIZE), map(HOLD, Q, POINTER_SIZE));
	leave(through(FROM, P, A, SIZE), through(FROM, Q, B, SIZE));
	assert_true(is_present(P));
	assert_true(is_present(Q));
}

static void attach_needs_both_present_and_changes_no_count(void **state UNUSED)
{
	enter(map(ALLOC, P, POINTER_SIZE), attach(0, P, A, POINTER_SIZE));
	enter(map(ALLOC, B, SIZE), attach(0, Q, B, POINTER_SIZE));
	assert_false(at(P).attached);
	assert_false(is_present(A) || is_present(Q));

	enter(attach(ALWAYS, P, B, POINTER_SIZE));
	assert_int_equal(at(P).references, 1);
	assert_int_equal(at(B).references, 1);
	leave(attach(ALWAYS, P, B, POINTER_SIZE));
	assert_true(is_present(P) && is_present(B));
}

static void attach_acts_if_either_is_new_or_with_always(void **state UNUSED)
{
	enter(map(ALLOC, P, POINTER_SIZE));
	enter(attach(0, P, A, POINTER_SIZE), map(ALLOC, A, SIZE));
	assert_int_equal(device_pointer(P), at(A).device_address);

	enter(map(ALLOC, Q, POINTER_SIZE), attach(0, Q, A, POINTER_SIZE));
	assert_int_equal(device_pointer(Q), at(A).device_address);

	enter(attach(0, P, A + 8, POINTER_SIZE));
	assert_int_equal(device_pointer(P), at(A).device_address);
	enter(attach(ALWAYS, P, A + 8, POINTER_SIZE));
	assert_int_equal(device_pointer(P), at(A + 8).device_address);
}

static void attach_copies_the_rest_of_a_descriptor(void **state UNUSED)
{
	enter(map(ALLOC, S, SIZE), map(ALLOC, A, SIZE), attach(0, S, A, 16));
	assert_int_equal(device_pointer(S), at(A).device_address);
	assert_int_equal(at(S + 15).device, INITIAL);
	assert_int_equal(at(S + 16).device, UNWRITTEN);
}

static void a_private_pointer_is_translated_but_not_attached(void **state UNUSED)
{
	enter(map(ALLOC, A, SIZE));
	target(attach(PRIVATE | ARGUMENT, S, A, 16));
	assert_memory_equal(&machine.outcome.privates[S - HOST], &(uint64_t){at(A).device_address},
			    POINTER_SIZE);
	assert_int_equal(machine.outcome.privates[S + 15 - HOST], INITIAL);
	assert_false(at(S).attached);
}

static void no_copy_touches_an_attached_pointer(void **state UNUSED)
{
	enter(map(TO, S, SIZE), through(TO, S + 8, A, SIZE));
	update(map(TO, S, SIZE));
	enter(map(TO | ALWAYS, S + 12, 8));
	assert_int_equal(device_pointer(S + 8), at(A).device_address);

	update(map(FROM, S, 12));
	leave(map(FROM | DELETE, S, SIZE));
	assert_int_equal(host_pointer(S + 8), A);
	assert_int_equal(machine.plan.download_size, SIZE - POINTER_SIZE);
}

static void an_attachment_lasts_as_long_as_the_pointers_entry(void **state UNUSED)
{
	enter(map(TO, S, SIZE), through(TO, S, A, SIZE));
	leave(through(RELEASE, S, A, SIZE));
	assert_true(at(S).attached);

	leave(map(RELEASE, S, SIZE));
	enter(map(TO, S, SIZE));
	assert_int_equal(device_pointer(S), A);
}

static void assert_private_closure_holds(uint64_t field, uint64_t value)
{
	assert_memory_equal(&machine.outcome.privates[field - HOST], &value, sizeof(value));
}

static void a_closure_points_to_the_captures_that_are_present(void **state UNUSED)
{
	enter(map(ALLOC, A, SIZE));
	target(map(PRIVATE | TO, S, SIZE), capture(S, A, SIZE), capture(S + 8, B, SIZE));
	assert_private_closure_holds(S, at(A).device_address);
	assert_private_closure_holds(S + 8, B);
}

static void a_closure_points_to_a_capture_that_is_mapped_in_part(void **state UNUSED)
{
	enter(map(ALLOC, A, 4), section(ALLOC, B, B + 8, 8));
	target(map(PRIVATE | TO, S, SIZE), capture(S, A, SIZE), capture(S + 8, B, SIZE));
	assert_private_closure_holds(S, at(A).device_address);
	assert_private_closure_holds(S + 8, at(B + 8).device_address - 8);
}

static void a_mapped_closure_keeps_its_host_captures_on_the_host(void **state UNUSED)
{
	enter(map(ALLOC, A, SIZE));
	target(map(TOFROM, S, SIZE), capture(S, A, SIZE));
	assert_memory_equal(&machine.outcome.mapped[S - HOST], &(uint64_t){at(A).device_address},
			    POINTER_SIZE);
	assert_int_equal(host_pointer(S), A);
}

static void an_argument_is_the_device_address_of_the_base(void **state UNUSED)
{
	const struct values *arguments = &machine.outcome.arguments;

	enter(map(ALLOC, A + 8, 8), map(ALLOC, B, SIZE));
	target(section(ARGUMENT, A, A + 8, 8), map(TO, S, SIZE), through(ARGUMENT, P, B, SIZE));
	assert_int_equal(arguments->count, 2);
	assert_int_equal(arguments->at[0], at(A + 8).device_address - 8);
	assert_int_equal(arguments->at[1], at(B).device_address);
}

static void literals_and_unmatched_pointers_keep_their_values(void **state UNUSED)
{
	const struct values *arguments = &machine.outcome.arguments;

	enter(map(ALLOC, A, SIZE));
	target(literal(A), literal(UINT64_MAX), map(ARGUMENT, B, 0), through(ARGUMENT, P, B, 0));
	assert_int_equal(arguments->at[0], A);
	assert_int_equal(arguments->at[1], UINT64_MAX);
	assert_int_equal(arguments->at[2], B);
	assert_int_equal(arguments->at[3], B);
}

static void use_device_ptr_gives_the_device_address_the_host_address_or_null(void **state UNUSED)
{
	const uint32_t or_null = RESULT | OMR_MAP_NULL_IF_ABSENT;
	const struct values *results = &machine.outcome.results;

	enter(map(or_null, A, 0), map(RESULT, B, 0), map(or_null, B, 0), map(TO, A, SIZE));
	assert_int_equal(results->count, 3);
	assert_int_equal(results->at[0], at(A).device_address);
	assert_int_equal(results->at[1], B);
	assert_int_equal(results->at[2], 0);
}

static void an_indirect_function_is_translated_and_never_copied(void **state UNUSED)
{
	struct omr_item pointer = literal(A), integer = literal(A);

	pointer.host.size = 0;
	integer.host.size = sizeof(uint64_t);
	machine_pin(&machine, OMR_ORIGIN_FUNCTION, A, 1);
	target(map(ARGUMENT, A, 0), pointer, integer, map(TOFROM | ALWAYS, A, 1));
	assert_int_equal(machine.outcome.arguments.at[0], at(A).device_address);
	assert_int_equal(machine.outcome.arguments.at[1], at(A).device_address);
	assert_int_equal(machine.outcome.arguments.at[2], A);
	assert_int_equal(machine.plan.upload_size + machine.plan.download_size, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		machine_test(an_absent_pointer_gets_an_entry_and_is_attached),
		machine_test(a_present_pointer_keeps_its_count),
		machine_test(a_pointer_is_written_again_only_for_a_new_value_or_pointee),
		machine_test(without_a_pointee_a_new_pointer_gets_its_host_value),
		machine_test(a_pointer_that_came_with_its_pointee_goes_with_it),
		machine_test(a_pointer_that_has_gained_a_reference_outlasts_its_pointee),
		machine_test(attach_needs_both_present_and_changes_no_count),
		machine_test(attach_acts_if_either_is_new_or_with_always),
		machine_test(attach_copies_the_rest_of_a_descriptor),
		machine_test(a_private_pointer_is_translated_but_not_attached),
		machine_test(no_copy_touches_an_attached_pointer),
		machine_test(an_attachment_lasts_as_long_as_the_pointers_entry),
		machine_test(a_closure_points_to_the_captures_that_are_present),
		machine_test(a_closure_points_to_a_capture_that_is_mapped_in_part),
		machine_test(a_mapped_closure_keeps_its_host_captures_on_the_host),
		machine_test(an_argument_is_the_device_address_of_the_base),
		machine_test(literals_and_unmatched_pointers_keep_their_values),
		machine_test(use_device_ptr_gives_the_device_address_the_host_address_or_null),
		machine_test(an_indirect_function_is_translated_and_never_copied),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
