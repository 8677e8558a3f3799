/* Which ranges a mapping error lists. */
#include <string.h>

#include "core/mapping/plan.h"
#include "tests/unit/mapping/clear_table.h"
#include "tests/unit/unit.h"

static struct omr_table table;
static struct omr_error err;

static void map(uint64_t begin, const char *name)
{
	struct omr_entry *entry;

	assert_true(omr_table_insert(&table, begin, 16, OMR_ORIGIN_MAPPED, &entry, &err));
	entry->name = name;
	entry->references = 1;
}

static int map_six(void **state UNUSED)
{
	static const char *const names[] = {";a;f.c;1;1;;", ";b;f.c;1;1;;", ";c;f.c;1;1;;",
					    ";d;f.c;1;1;;", ";e;f.c;1;1;;", ";f;f.c;1;1;;"};

	for (size_t i = 0; i < OMR_LENGTH(names); i++)
		map(100 * (i + 1), names[i]);
	return 0;
}

static int clear(void **state UNUSED)
{
	clear_table(&table);
	return 0;
}

/* Gives the first letter of each name in the list. */
static const char *listed_for(uint32_t flags, uint64_t address, uint64_t size)
{
	static char letters[8];
	struct omr_item item = {flags, address, .host = {address, .size = size}};
	struct omr_construct construct = {OMR_CONSTRUCT_ENTER, &item, 1, NULL};
	struct omr_plan plan = {0};
	size_t count = 0;

	assert_false(omr_plan_make(&plan, &table, &construct, &err));
	omr_plan_free(&plan);
	for (const char *line = err.text; count < 7 && (line = strstr(line + 1, "\n  0x"));)
		letters[count++] = strchr(line, '\'')[1];
	letters[count] = '\0';
	return letters;
}

static void assert_says(const char *text)
{
	if (!strstr(err.text, text))
		fail_msg("no \"%s\" in: %s", text, err.text);
}

static void two_on_each_side_are_listed(void **state UNUSED)
{
	assert_string_equal(listed_for(OMR_MAP_PRESENT, 316, 8), "bcde");
	assert_says("'b' (16 bytes), 100 B below it");
	assert_says("'c' (16 bytes), right below it");
	assert_says("'d' (16 bytes), 76 B above it");
}

static void a_side_may_have_fewer(void **state UNUSED)
{
	assert_string_equal(listed_for(OMR_MAP_PRESENT, 8, 8), "ab");
	assert_string_equal(listed_for(OMR_MAP_PRESENT, 150, 0), "abc");
	assert_string_equal(listed_for(OMR_MAP_PRESENT, 900, 8), "ef");
}

static void an_extension_shows_all_that_it_overlaps(void **state UNUSED)
{
	assert_string_equal(listed_for(OMR_MAP_TO, 308, 93), "bcde");
	assert_says("'c' (16 bytes), overlapping it");
	assert_says("'d' (16 bytes), overlapping it");
	assert_says("'e' (16 bytes), 99 B above it");
}

static void a_range_that_no_clause_mapped_says_where_it_is_from(void **state UNUSED)
{
	const struct omr_range global = {.begin = 100, .end = 108};

	assert_true(omr_table_declare(&table, 1, OMR_ORIGIN_DECLARED, &global, 0, ";g;f.c;0;0;;",
				      &err));
	assert_true(omr_table_associate(&table, 200, 8, 4096, &err));
	omr_table_containing(&table, 200)->name = ";h;f.c;0;0;;";
	assert_string_equal(listed_for(OMR_MAP_PRESENT, 150, 8), "gh");
	assert_says("below it, from declare target");
	assert_says("above it, from omp_target_associate_ptr");
}

static void an_empty_table_says_so(void **state UNUSED)
{
	assert_string_equal(listed_for(OMR_MAP_PRESENT, 8, 8), "");
	assert_says("Nothing is mapped on this device");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(two_on_each_side_are_listed, map_six, clear),
		cmocka_unit_test_setup_teardown(a_side_may_have_fewer, map_six, clear),
		cmocka_unit_test_setup_teardown(an_extension_shows_all_that_it_overlaps, map_six,
						clear),
		cmocka_unit_test_teardown(a_range_that_no_clause_mapped_says_where_it_is_from,
					  clear),
		cmocka_unit_test(an_empty_table_says_so),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
