/* Sizes as people write them, and peers' text on its way to a terminal. */
#include <string.h>

#include "core/util/array.h"
#include "core/util/text.h"
#include "core/util/units.h"
#include "tests/unit/unit.h"

static void sizes_are_read_with_any_spelling_of_the_unit(UNUSED void **state)
{
	static const struct {
		const char *text;
		uint64_t bytes;
	} sizes[] = {
		{"0", 0},
		{" 4096\r\n", 4096},
		{"512B", 512},
		{"16k", 16 << 10},
		{"3 MB", 3 << 20},
		{"8GiB", UINT64_C(8) << 30},
		{"1 tib", UINT64_C(1) << 40},
		{"18446744073709551616", UINT64_MAX},
		{"99999999999T", UINT64_MAX},
	};

	for (size_t i = 0; i < OMR_LENGTH(sizes); i++) {
		uint64_t bytes = 1;

		assert_true(omr_parse_size(sizes[i].text, &bytes));
		assert_int_equal(bytes, sizes[i].bytes);
	}
}

static void what_is_not_a_size_is_refused(UNUSED void **state)
{
	static const char *const wrong[] = {"",	    "-1", "+1",	   "1.5G", "1,024",
					    "0x10", "K",  "1 K 2", "4X"};
	uint64_t bytes;

	for (size_t i = 0; i < OMR_LENGTH(wrong); i++)
		assert_false(omr_parse_size(wrong[i], &bytes));
}

static void control_characters_are_spelt_out_and_letters_are_not(UNUSED void **state)
{
	static const char text[] = "caf\xc3\xa9\x1b[2J\n\xc2\x9b\xc2\xb5";
	char safe[64];

	omr_text_escape(safe, sizeof(safe), text, strlen(text));
	assert_string_equal(safe, "caf\xc3\xa9\\x1b[2J\\x0a\\xc2\\x9b\xc2\xb5");
	omr_text_escape(safe, 7, "abc\n", 4);
	assert_string_equal(safe, "abc");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_are_read_with_any_spelling_of_the_unit),
		cmocka_unit_test(what_is_not_a_size_is_refused),
		cmocka_unit_test(control_characters_are_spelt_out_and_letters_are_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
