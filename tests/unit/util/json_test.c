/* Any text as a JSON string. The session list, `inspect` and the report all spell it this way. */
#include "core/util/json.h"

#include <string.h>

#include "tests/unit/unit.h"

static void assert_spelt(const char *text, const char *expected)
{
	json_t *string = omr_json_text(text);

	assert_true(json_is_string(string));
	assert_string_equal(json_string_value(string), expected);
	json_decref(string);
}

static void utf8_is_kept(void **state UNUSED)
{
	assert_spelt("", "");
	assert_spelt("caf\xc3\xa9 \"\\\n", "caf\xc3\xa9 \"\\\n");
}

static void other_text_has_every_high_byte_spelt_out(void **state UNUSED)
{
	assert_spelt("caf\xe9", "caf\\xe9");
	assert_spelt("\xc3\xa9\xff", "\\xc3\\xa9\\xff");
}

static void long_text_is_not_cut(void **state UNUSED)
{
	char text[5001] = "";
	json_t *string;

	memset(text, 0xff, sizeof(text) - 1);
	string = omr_json_text(text);
	assert_int_equal(json_string_length(string), 20000);
	json_decref(string);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(utf8_is_kept),
		cmocka_unit_test(other_text_has_every_high_byte_spelt_out),
		cmocka_unit_test(long_text_is_not_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
