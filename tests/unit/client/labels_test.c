/* Numbering the texts of requests. */
#include <string.h>

#include "client/runtime/session/labels.h"
#include "tests/unit/unit.h"

/* Labels last as long as their process. */
static struct omr_labels labels;

static uint32_t number_of(const char *text)
{
	struct omr_error err;
	uint32_t number;

	assert_true(omr_labels_number(&labels, text, &number, &err));
	return number;
}

static void a_library_that_is_loaded_again_adds_no_labels(void **state UNUSED)
{
	char library[] = "first\0other";

	assert_int_equal(number_of(library), 1);
	assert_int_equal(number_of(library + sizeof("first")), 2);
	omr_labels_forget_addresses(&labels);
	memcpy(library, "other\0first", sizeof(library));
	assert_int_equal(number_of(library), 2);
	assert_int_equal(number_of(library + sizeof("other")), 1);
	assert_int_equal(labels.count, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_library_that_is_loaded_again_adds_no_labels),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
