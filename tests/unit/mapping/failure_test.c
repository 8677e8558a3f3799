/* Constructs that are refused or abandoned. Each assertion also checks that nothing changed. */
#include "tests/unit/mapping/fixture.h"

static const enum omr_construct_kind kinds[] = {OMR_CONSTRUCT_TARGET, OMR_CONSTRUCT_ENTER,
						OMR_CONSTRUCT_EXIT, OMR_CONSTRUCT_UPDATE};

/* In every kind of construct, and after items that would have changed the table. */
static void assert_item_refused(struct omr_item item, enum omr_cause cause)
{
	enter(map(TO, A, SIZE));
	for (size_t i = 0; i < OMR_LENGTH(kinds); i++)
		assert_refused(CONSTRUCT(kinds[i], map(TOFROM, A, SIZE), map(TO, B, SIZE), item),
			       cause);
}

static void a_range_that_wraps_is_refused(void **state UNUSED)
{
	assert_item_refused(map(TO, UINT64_MAX - 3, 8), OMR_ERR_INVALID);
	assert_item_refused(map(TO, UINT64_MAX - 7, 8), OMR_ERR_INVALID);
	assert_item_refused(map(PRIVATE, UINT64_MAX - 3, 8), OMR_ERR_INVALID);
}

static void a_negative_length_is_refused_and_shown_as_one(void **state UNUSED)
{
	assert_item_refused(map(TO, A, (uint64_t)-8), OMR_ERR_INVALID);
	assert_error_mentions("-8 bytes");
}

static void a_pointer_that_wraps_is_refused(void **state UNUSED)
{
	assert_item_refused(section(OMR_MAP_PTR_AND_OBJ, UINT64_MAX - 3, A, SIZE), OMR_ERR_INVALID);
	assert_item_refused(section(OMR_MAP_ATTACH, UINT64_MAX - 11, A, 16), OMR_ERR_INVALID);
	assert_item_refused(section(OMR_MAP_PTR_AND_OBJ | OMR_MAP_LITERAL, UINT64_MAX - 3, A, 8),
			    OMR_ERR_INVALID);
}

static void a_descriptor_smaller_than_a_pointer_is_refused(void **state UNUSED)
{
	assert_item_refused(attach(0, P, A, POINTER_SIZE - 1), OMR_ERR_INVALID);
}

static void every_unknown_flag_is_refused(void **state UNUSED)
{
	for (uint32_t flag = 1; flag; flag <<= 1)
		if (!(flag & OMR_MAP_KNOWN_FLAGS))
			assert_item_refused(map(TO | flag, A, SIZE), OMR_ERR_UNSUPPORTED);
}

static void an_unknown_kind_of_construct_is_refused(void **state UNUSED)
{
	/* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): a peer can send one */
	assert_refused(CONSTRUCT(OMR_CONSTRUCT_UPDATE + 1, map(TO, A, SIZE)), OMR_ERR_UNSUPPORTED);
}

static void runs_that_overlap_or_wrap_are_refused(void **state UNUSED)
{
	static const struct omr_span spans[] = {
		{.address = A, .size = 4, .repeats = 1, .stride = 3},
		{.address = A, .size = 4, .repeats = 1, .stride = 0},
		{.address = A, .size = 0, .repeats = UINT64_MAX, .stride = 0},
		{.address = A, .size = 1, .repeats = UINT64_MAX, .stride = 1},
		{.address = A, .size = 4, .repeats = 1ULL << 61, .stride = 8},
		{.address = A, .size = 4, .repeats = 1, .stride = (uint64_t)-8},
	};

	for (size_t i = 0; i < OMR_LENGTH(spans); i++)
		assert_item_refused(strided(TO, spans[i]), OMR_ERR_INVALID);
}

static void only_an_update_may_be_strided(void **state UNUSED)
{
	const struct omr_item item =
		strided(TO, (struct omr_span){.address = A, .size = 4, .repeats = 1, .stride = 8});

	assert_refused(CONSTRUCT(OMR_CONSTRUCT_TARGET, item), OMR_ERR_INVALID);
	assert_refused(CONSTRUCT(OMR_CONSTRUCT_ENTER, item), OMR_ERR_INVALID);
	assert_refused(CONSTRUCT(OMR_CONSTRUCT_EXIT, item), OMR_ERR_INVALID);
}

static void more_bytes_than_can_be_counted_are_refused(void **state UNUSED)
{
	const struct omr_item half_of_memory = map(TO, HOST_END, 1ULL << 63);

	assert_refused(CONSTRUCT(OMR_CONSTRUCT_ENTER, half_of_memory, half_of_memory),
		       OMR_ERR_INVALID);
}

static void a_partly_present_pointer_is_refused(void **state UNUSED)
{
	enter(map(TO, Q, 4));
	assert_refused(
		CONSTRUCT(OMR_CONSTRUCT_ENTER, through(TO, P, A, SIZE), through(TO, Q, B, SIZE)),
		OMR_ERR_MAPPING);
}

static void attached_pointers_may_not_overlap(void **state UNUSED)
{
	enter(map(TO, S, SIZE), through(TO, S + 8, A, SIZE));
	assert_refused(CONSTRUCT(OMR_CONSTRUCT_ENTER, through(TO, S + 4, B, SIZE)),
		       OMR_ERR_MAPPING);
	assert_refused(CONSTRUCT(OMR_CONSTRUCT_ENTER, through(TO, S + 12, B, SIZE)),
		       OMR_ERR_MAPPING);
}

static void an_overlap_names_both_variables_and_the_earlier_construct(void **state UNUSED)
{
	struct omr_item part = map(TO, A, 8), whole = map(TO, A, SIZE);
	const struct omr_construct earlier = {OMR_CONSTRUCT_ENTER, &part, 1, ";heat.c;main;12;3;;"};

	part.name = ";a[0:2];heat.c;4;7;;";
	whole.name = ";a[0:6];heat.c;4;7;;";
	assert_true(machine_run(&machine, &earlier));
	assert_refused(CONSTRUCT(OMR_CONSTRUCT_TARGET, whole), OMR_ERR_MAPPING);
	assert_error_mentions("explicit extension not allowed");
	assert_error_mentions("'a[0:6]' is only partly on the device: it overlaps 'a[0:2]'");
	assert_error_mentions("heat.c:12:3");
}

static void an_absent_variable_without_a_name_suggests_how_to_get_one(void **state UNUSED)
{
	assert_refused(CONSTRUCT(OMR_CONSTRUCT_TARGET, map(PRESENT, A, SIZE)), OMR_ERR_MAPPING);
	assert_error_mentions("'present' map type modifier");
	assert_error_mentions("build with -g");
}

static void abandoning_enter_data_undoes_creations_counts_and_attachments(void **state UNUSED)
{
	enter(map(TO, S, SIZE));
	assert_abandoned(CONSTRUCT(OMR_CONSTRUCT_ENTER, map(HOLD, S, SIZE), map(TO, S, 8),
				   through(TO, S, A, SIZE), through(TO, P, B, SIZE)));
}

static void abandoning_exit_data_keeps_what_it_would_have_freed(void **state UNUSED)
{
	enter(through(TO, P, A, SIZE), map(HOLD, B, SIZE));
	assert_abandoned(
		CONSTRUCT(OMR_CONSTRUCT_EXIT, through(DELETE, P, A, SIZE), map(HOLD, B, SIZE)));

	target(through(TOFROM, P, A, SIZE), map(TOFROM, B, SIZE));
	assert_int_equal(machine.plan.releases.count, 0);
}

static void abandoning_a_target_frees_its_private_buffers(void **state UNUSED)
{
	assert_abandoned(
		CONSTRUCT(OMR_CONSTRUCT_TARGET, map(TOFROM, A, SIZE), map(PRIVATE | TO, B, SIZE)));
	assert_int_equal(machine.plan.privates.count, 0);
}

static void an_abandoned_reattachment_is_made_when_repeated(void **state UNUSED)
{
	enter(through(TO, P, A, SIZE), map(TO, B, SIZE));
	assert_abandoned(CONSTRUCT(OMR_CONSTRUCT_ENTER, through(TO, P, B, SIZE)));
	enter(through(TO, P, B, SIZE));
	assert_int_equal(device_pointer(P), at(B).device_address);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		machine_test(a_range_that_wraps_is_refused),
		machine_test(a_negative_length_is_refused_and_shown_as_one),
		machine_test(a_pointer_that_wraps_is_refused),
		machine_test(a_descriptor_smaller_than_a_pointer_is_refused),
		machine_test(every_unknown_flag_is_refused),
		machine_test(an_unknown_kind_of_construct_is_refused),
		machine_test(runs_that_overlap_or_wrap_are_refused),
		machine_test(only_an_update_may_be_strided),
		machine_test(more_bytes_than_can_be_counted_are_refused),
		machine_test(a_partly_present_pointer_is_refused),
		machine_test(attached_pointers_may_not_overlap),
		machine_test(an_overlap_names_both_variables_and_the_earlier_construct),
		machine_test(an_absent_variable_without_a_name_suggests_how_to_get_one),
		machine_test(abandoning_enter_data_undoes_creations_counts_and_attachments),
		machine_test(abandoning_exit_data_keeps_what_it_would_have_freed),
		machine_test(abandoning_a_target_frees_its_private_buffers),
		machine_test(an_abandoned_reattachment_is_made_when_repeated),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
