/* A table of options drives the command line, the configuration file and --help. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/config/config_file.h"
#include "core/config/endpoint.h"
#include "core/util/clock.h"
#include "core/util/text.h"
#include "tests/unit/unit.h"

struct options {
	bool quiet;
	const char *config;
	struct omr_path directory;
	struct omr_endpoint listen;
	uint64_t size, count, timeout;
};

#define FIELD(scope, member) OMR_OPTION_FIELD(OMR_OPTION_##scope, struct options, member)

static const struct omr_option table[] = {
	{"quiet", NULL, omr_option_flag, FIELD(COMMAND_LINE, quiet), NULL, "say less"},
	{"directory", "WHERE", omr_option_path, FIELD(STATIC, directory), NULL, "a path"},
	{"listen", "FILE", omr_option_endpoint, FIELD(STATIC, listen), "long-name:1", "no path"},
	{"size", "SIZE", omr_option_size, FIELD(RELOADABLE, size), "2KiB", "(default: %s), or 0"},
	{"count", "COUNT", omr_option_number, FIELD(RELOADABLE, count), NULL, "how many"},
	{"timeout", "TIME", omr_option_duration, FIELD(RELOADABLE, timeout), "10m", "how long"},
	{"config", "FILE", omr_option_text, FIELD(COMMAND_LINE, config), NULL, "more options"},
	{0},
};

static struct options options;
static struct omr_text output, operands, config_path;
static int config_file;

static bool record(struct omr_arguments *arguments, struct omr_error *err)
{
	struct omr_config config;
	bool ok;

	for (char **operand = arguments->operands; *operand; operand++)
		omr_text_append(&operands, "[%s]", *operand);
	if (!options.config)
		return true;
	ok = omr_config_read(&config, options.config, table, err) &&
	     omr_config_apply(&config, arguments, &options, err);
	omr_config_free(&config);
	return ok;
}

static const struct omr_command *const commands[] = {
	&(const struct omr_command){"all", "[A]", .optional_operands = 1, .summary = "",
				    .options = table, .run = record},
	&(const struct omr_command){"few", .summary = "", .options = &table[OMR_LENGTH(table) - 2],
				    .run = record},
	&(const struct omr_command){"wrap", "PROGRAM", 1, .wraps_program = true, .summary = "",
				    .options = table, .run = record},
	NULL,
};

/* Runs the program with these words, and keeps what it prints in `output`. Returns its status. */
static int run(const char *line)
{
	static const struct omr_program program = {"tool", "", commands, .options = &options};
	static struct omr_text text;
	int out = fcntl(STDOUT_FILENO, F_DUPFD, 0), errors = fcntl(STDERR_FILENO, F_DUPFD, 0);
	int file = memfd_create("output", 0), status;
	char *words[32] = {0}, *rest = text.text;

	text = omr_text_format("tool %s", line);
	for (size_t i = 0; rest; i++)
		words[i] = strsep(&rest, " ");
	options = (struct options){0};
	output = operands = (struct omr_text){""};
	fflush(stdout);
	dup2(file, STDOUT_FILENO);
	dup2(file, STDERR_FILENO);
	status = omr_program_run(&program, words);
	dup2(out, STDOUT_FILENO);
	dup2(errors, STDERR_FILENO);
	assert_true(pread(file, output.text, sizeof(output.text) - 1, 0) >= 0);
	close(file);
	close(out);
	close(errors);
	return status;
}

static int run_with_file(const char *line, const char *text)
{
	assert_int_equal(ftruncate(config_file, 0), 0);
	assert_int_equal(pwrite(config_file, text, strlen(text), 0), strlen(text));
	return run(omr_text_format("%s --config %s", line, config_path.text).text);
}

static void assert_printed(const char *text)
{
	if (!strstr(output.text, text))
		fail_msg("'%s' is not in '%s'", text, output.text);
}

static void defaults_come_from_the_table(UNUSED void **state)
{
	assert_int_equal(run("all"), 0);
	assert_int_equal(options.size, 2048);
	assert_int_equal(options.timeout, 600 * OMR_SECOND);
	assert_string_equal(options.listen.host, "long-name");
	assert_false(options.quiet || options.count || options.directory.text[0]);

	assert_int_equal(run("all --help"), 0);
	assert_printed("  --size SIZE\n      (default: 2KiB), or 0\n");
	assert_printed("  --quiet\n      say less\n");
}

static void each_type_fills_its_field(UNUSED void **state)
{
	assert_int_equal(
		run("all --quiet --directory a/b --listen=[::1]:5 x --size=3M --count 7 --timeout 1.5s"),
		0);
	assert_true(options.quiet);
	assert_string_equal(options.directory.text, "a/b");
	assert_string_equal(omr_endpoint_text(&options.listen).text, "[::1]:5");
	assert_int_equal(options.size, 3 << 20);
	assert_int_equal(options.count, 7);
	assert_int_equal(options.timeout, 1500 * OMR_MILLISECOND);
	assert_string_equal(operands.text, "[x]");
}

static void options_end_at_two_dashes_or_at_a_program(UNUSED void **state)
{
	assert_int_equal(run("all -- --quiet"), 0);
	assert_string_equal(operands.text, "[--quiet]");
	assert_int_equal(run("wrap --count 1 app --quiet --help"), 0);
	assert_string_equal(operands.text, "[app][--quiet][--help]");
	assert_false(options.quiet);
}

static void mistakes_on_the_command_line_are_named(UNUSED void **state)
{
	static const struct {
		const char *line, *message;
		int status;
	} mistakes[] = {
		{"warp", "unknown command 'warp'", 2},
		{"wra", "did you mean wrap?", 2},
		{"all --cuont 1", "unknown option '--cuont'; did you mean --count?", 2},
		{"all -quiet", "did you mean --quiet?", 2},
		{"few --quiet", "unknown option '--quiet'", 2},
		{"all --count 1 --count=1", "--count is given twice", 2},
		{"all --quiet=1", "--quiet takes no value", 2},
		{"all --size", "--size needs a value: SIZE", 2},
		{"all --size=", "--size needs a value: SIZE", 2},
		{"all a b", "unexpected argument 'b'", 2},
		{"wrap", "wrap needs PROGRAM", 2},
		{"all --count 2147483648", "--count is '2147483648'; give a whole number", 1},
		{"all --size 8388608T", "give a size", 1},
		{"all --timeout 1e3", "give a number of seconds", 1},
		{"all --timeout m", "give a number of seconds", 1},
		{"all --timeout 87601h", "give a number of seconds", 1},
	};

	for (size_t i = 0; i < OMR_LENGTH(mistakes); i++) {
		assert_int_equal(run(mistakes[i].line), mistakes[i].status);
		assert_printed(mistakes[i].message);
	}
}

static void command_line_beats_file_which_beats_default(UNUSED void **state)
{
	assert_int_equal(run_with_file("all --count 1",
				       "count = many\nsize\t=1 K # why\ndirectory='/a  b#c'"),
			 0);
	assert_int_equal(options.count, 1);
	assert_int_equal(options.size, 1024);
	assert_int_equal(options.timeout, 600 * OMR_SECOND);
	assert_string_equal(options.directory.text, "/a  b#c");
}

static void command_takes_from_file_only_paths_and_its_own_options(UNUSED void **state)
{
	assert_int_equal(run_with_file("few", "count = many\nsize = 1\ndirectory = /a\n"), 0);
	assert_int_equal(options.size, 0);
	assert_string_equal(options.directory.text, "/a");
}

static void mistakes_in_the_file_give_their_line(UNUSED void **state)
{
	static const char *const mistakes[][2] = {
		{"size   4", "'size   4' is not `name = value`"},
		{"--siez = 4", "unknown option '--siez'"},
		{"--size = 4", "unknown option '--size'; did you mean size?"},
		{"size =", "size has no value"},
		{"size = '4", "the quote is not closed"},
		{"size = big", "size is 'big'; give a size"},
		{"listen = a:b", "the port in 'a:b'"},
		{"count = 2", "count is set on line 2 too"},
		{"quiet = 1", "--quiet belongs on the command line"},
		{"directory = a", "directory is 'a'; give the whole path"},
	};

	for (size_t i = 0; i < OMR_LENGTH(mistakes); i++) {
		assert_int_equal(
			run_with_file("all",
				      omr_text_format("#\r\ncount=1\n%s", mistakes[i][0]).text),
			1);
		assert_printed(omr_text_format("%s:3: %s", config_path.text, mistakes[i][1]).text);
	}
}

static void only_a_changed_static_option_needs_a_restart(UNUSED void **state)
{
	static struct options first;

	assert_int_equal(run("all --listen a:1"), 0);
	first = options;
	assert_int_equal(run_with_file("all --quiet", "listen = a:1\nsize = 1"), 0);
	assert_null(omr_options_needing_restart(table, &first, &options));
	assert_int_equal(run_with_file("all", "listen = a:2"), 0);
	assert_string_equal(omr_options_needing_restart(table, &first, &options), "listen");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(defaults_come_from_the_table),
		cmocka_unit_test(each_type_fills_its_field),
		cmocka_unit_test(options_end_at_two_dashes_or_at_a_program),
		cmocka_unit_test(mistakes_on_the_command_line_are_named),
		cmocka_unit_test(command_line_beats_file_which_beats_default),
		cmocka_unit_test(command_takes_from_file_only_paths_and_its_own_options),
		cmocka_unit_test(mistakes_in_the_file_give_their_line),
		cmocka_unit_test(only_a_changed_static_option_needs_a_restart),
	};

	config_file = memfd_create("config", 0);
	config_path = omr_text_format("/proc/self/fd/%d", config_file);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
