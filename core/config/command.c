#include "core/config/command.h"

#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/os/stderr.h"
#include "core/util/text.h"

enum outcome {
	RUN,
	HELP,
	VERSION,
	USAGE_ERROR
};

static const struct omr_option *options_of(const struct omr_command *command)
{
	static const struct omr_option none = {0};

	return command->options ? command->options : &none;
}

const struct omr_option *omr_option_named(const struct omr_option *options, const char *name)
{
	while (options->name && strcmp(options->name, name) != 0)
		options++;
	return options->name ? options : NULL;
}

const struct omr_option *omr_option_resembling(const struct omr_option *options, const char *typed)
{
	while (options->name && !omr_text_resembles(typed, options->name))
		options++;
	return options->name ? options : NULL;
}

const char *omr_option_value(const struct omr_arguments *arguments, const char *name)
{
	const struct omr_option *options = options_of(arguments->command);
	const struct omr_option *option = omr_option_named(options, name);

	return option ? arguments->values[option - options] : NULL;
}

static unsigned config_line(const struct omr_arguments *arguments, const char *name)
{
	const struct omr_option *options = options_of(arguments->command);
	const struct omr_option *option = omr_option_named(options, name);

	return option ? arguments->config_lines[option - options] : 0;
}

bool omr_option_add_context(const struct omr_arguments *arguments, const char *name,
			    struct omr_error *err)
{
	if (config_line(arguments, name))
		omr_error_prepend(err, "%s:%u: ", arguments->config_path,
				  config_line(arguments, name));
	return false;
}

bool omr_option_fail(const struct omr_arguments *arguments, const char *name, const char *remedy,
		     struct omr_error *err)
{
	omr_error_set(err, OMR_ERR_INVALID, "%s%s is '%.200s'; %s",
		      config_line(arguments, name) ? "" : "--", name,
		      omr_option_value(arguments, name), remedy);
	return omr_option_add_context(arguments, name, err);
}

static void print_overview(const struct omr_program *program)
{
	printf("Usage: %s COMMAND [OPTION...]\n\n%s\n\nCommands:\n", program->name,
	       program->summary);
	for (const struct omr_command *const *command = program->commands; *command; command++)
		printf("  %-10s %.*s\n", (*command)->name, (int)strcspn((*command)->summary, "\n"),
		       (*command)->summary);
	printf("\nEvery command takes --help and --version.\n");
}

static void print_help(const struct omr_program *program, const struct omr_command *command)
{
	printf("Usage: %s %s%s%s%s\n\n%s\n", program->name, command->name,
	       command->options ? " [OPTION...]" : "", command->operands ? " " : "",
	       command->operands ? command->operands : "", command->summary);
	if (command->options)
		printf("\nOptions:\n");
	for (const struct omr_option *option = options_of(command); option->name; option++)
		printf("  --%s%s%s\n      %s\n", option->name, option->value ? " " : "",
		       option->value ? option->value : "", option->help);
}

static enum outcome standard_option(const char *word)
{
	if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
		return HELP;
	return strcmp(word, "--version") == 0 ? VERSION : RUN;
}

static bool fail_unknown_option(const struct omr_option *options, const char *word,
				const char *name, struct omr_error *err)
{
	const struct omr_option *meant = omr_option_resembling(options, name);

	omr_error_set(err, OMR_ERR_INVALID, "unknown option '%s'", word);
	if (meant)
		omr_error_append(err, "; did you mean --%s?", meant->name);
	return false;
}

/* Parses one option and its value, and advances `*words` past them. */
static bool take_option(struct omr_arguments *arguments, char ***words, struct omr_error *err)
{
	const struct omr_option *options = options_of(arguments->command);
	const char *word = *(*words)++, *value = strchr(word, '=');
	const char *bare = word + strspn(word, "-");
	const struct omr_option *option;
	const char **given;
	char name[64];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(bare, "="), bare);
	option = bare == word + 2 ? omr_option_named(options, name) : NULL;
	if (!option)
		return fail_unknown_option(options, word, name, err);
	given = &arguments->values[option - options];
	if (*given)
		return omr_fail(err, OMR_ERR_INVALID, "--%s is given twice", name);
	if (!option->value) {
		*given = "";
		return !value || omr_fail(err, OMR_ERR_INVALID, "--%s takes no value", name);
	}
	value = value ? value + 1 : *(*words)++;
	if (!value || !*value)
		return omr_fail(err, OMR_ERR_INVALID, "--%s needs a value: %s", name,
				option->value);
	*given = value;
	return true;
}

/* Parses a command's arguments, and moves the operands to the front of `words`. */
static enum outcome parse(struct omr_arguments *arguments, char **words, struct omr_error *err)
{
	const struct omr_command *command = arguments->command;
	size_t most = command->operand_count + command->optional_operands;
	bool options_ended = false;

	for (size_t i = 0; options_of(command)[i].name; i++)
		assert(i < OMR_MAX_OPTIONS);
	arguments->operands = words;
	while (*words) {
		if (options_ended || (*words)[0] != '-' || !(*words)[1]) {
			arguments->operands[arguments->operand_count++] = *words++;
			options_ended |= command->wraps_program;
		} else if (strcmp(*words, "--") == 0) {
			options_ended = true;
			words++;
		} else if (standard_option(*words) != RUN) {
			return standard_option(*words);
		} else if (!take_option(arguments, &words, err)) {
			return USAGE_ERROR;
		}
	}
	arguments->operands[arguments->operand_count] = NULL;

	if (arguments->operand_count < command->operand_count)
		omr_error_set(err, OMR_ERR_INVALID, "%s needs %s", command->name,
			      command->operands);
	else if (arguments->operand_count > most && !command->wraps_program)
		omr_error_set(err, OMR_ERR_INVALID, "unexpected argument '%s'",
			      arguments->operands[most]);
	else
		return RUN;
	return USAGE_ERROR;
}

static enum outcome parse_command(const struct omr_program *program,
				  struct omr_arguments *arguments, char **words,
				  struct omr_error *err)
{
	enum outcome standard = words[0] ? standard_option(words[0]) : RUN;
	const struct omr_command *const *command;

	if (!words[0]) {
		omr_error_set(err, OMR_ERR_INVALID, "no command given");
		return USAGE_ERROR;
	}
	if (standard != RUN)
		return standard;
	for (command = program->commands; *command; command++)
		if (strcmp((*command)->name, words[0]) == 0) {
			arguments->command = *command;
			return parse(arguments, words + 1, err);
		}

	omr_error_set(err, OMR_ERR_INVALID, "unknown command '%s'", words[0]);
	for (command = program->commands; *command; command++)
		if (omr_text_resembles(words[0], (*command)->name)) {
			omr_error_append(err, "; did you mean %s?", (*command)->name);
			break;
		}
	return USAGE_ERROR;
}

static int print_error(const struct omr_program *program, const struct omr_error *err, int status)
{
	char prefix[64];

	snprintf(prefix, sizeof(prefix), "%s: ", program->name);
	omr_print_stderr(prefix, err->text);
	return status;
}

/*
 * Keeps other files from getting the number of a standard stream that is closed. The stream still
 * fails to be read or written, and is closed again by exec.
 */
static void reserve_closed_streams(void)
{
	int descriptor;

	do
		descriptor = open("/", O_PATH | O_CLOEXEC);
	while (descriptor >= 0 && descriptor <= STDERR_FILENO);
	if (descriptor >= 0)
		close(descriptor);
}

int omr_program_run(const struct omr_program *program, char **argv)
{
	struct omr_arguments arguments = {.status = EXIT_FAILURE};
	struct omr_error err;

	reserve_closed_streams();
	switch (parse_command(program, &arguments, argv[0] ? argv + 1 : argv, &err)) {
	case USAGE_ERROR:
		omr_error_append(&err, "\nsee `%s%s%s --help`", program->name,
				 arguments.command ? " " : "",
				 arguments.command ? arguments.command->name : "");
		return print_error(program, &err, OMR_EXIT_USAGE);
	case HELP:
		if (arguments.command)
			print_help(program, arguments.command);
		else
			print_overview(program);
		break;
	case VERSION:
		printf("%s %s\n", program->name, OMR_VERSION);
		break;
	case RUN:
		if (!arguments.command->run(&arguments, &err))
			return print_error(program, &err, arguments.status);
		break;
	}
	if (fflush(stdout) || ferror(stdout)) {
		omr_error_set_errno(&err, "cannot write the output");
		return print_error(program, &err, EXIT_FAILURE);
	}
	return EXIT_SUCCESS;
}
