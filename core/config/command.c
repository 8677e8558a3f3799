#include "core/config/command.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/path.h"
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

static void print_overview(const struct omr_program *program)
{
	printf("Usage: %s COMMAND [OPTION...]\n\n%s\n\nCommands:\n", program->name,
	       program->summary);
	for (const struct omr_command *const *command = program->commands; *command; command++)
		printf("  %-10s %.*s\n", (*command)->name, (int)strcspn((*command)->summary, "\n"),
		       (*command)->summary);
	printf("\nEvery command takes --help and --version.\n");
}

static void print_option(const struct omr_option *option)
{
	const char *help = option->help, *mark = strstr(help, "%s");

	printf("  --%s%s%s\n      ", option->name, option->placeholder ? " " : "",
	       option->placeholder ? option->placeholder : "");
	if (mark)
		printf("%.*s%s", (int)(mark - help), help, option->default_text);
	puts(mark ? mark + strlen("%s") : help);
}

static void print_help(const struct omr_program *program, const struct omr_command *command)
{
	printf("Usage: %s %s%s%s%s\n\n%s\n", program->name, command->name,
	       command->options ? " [OPTION...]" : "", command->operands ? " " : "",
	       command->operands ? command->operands : "", command->summary);
	if (command->options)
		printf("\nOptions:\n");
	for (const struct omr_option *option = options_of(command); option->name; option++)
		print_option(option);
}

static enum outcome standard_option(const char *word)
{
	if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
		return HELP;
	return strcmp(word, "--version") == 0 ? VERSION : RUN;
}

/* Parses one option and its value, and advances `*words` past them. */
static bool take_option(struct omr_arguments *arguments, char ***words, struct omr_error *err)
{
	const struct omr_option *options = options_of(arguments->command);
	const char *word = *(*words)++, *value = strchr(word, '=');
	const char *bare = word + strspn(word, "-");
	const struct omr_option *option;
	char name[64];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(bare, "="), bare);
	option = bare == word + 2 ? omr_option_named(options, name) : NULL;
	if (!option) {
		omr_error_set(err, OMR_ERR_INVALID, "unknown option '%s'", word);
		if ((option = omr_option_resembling(options, name)))
			omr_error_append(err, "; did you mean --%s?", option->name);
		return false;
	}
	if (option->type != omr_option_repeated &&
	    omr_option_given(&arguments->values, option->offset))
		return omr_fail(err, OMR_ERR_INVALID, "--%s is given twice", name);
	if (option->type == omr_option_flag) {
		if (value)
			return omr_fail(err, OMR_ERR_INVALID, "--%s takes no value", name);
		value = "";
	} else {
		value = value ? value + 1 : *(*words)++;
		if (!value || !*value)
			return omr_fail(err, OMR_ERR_INVALID, "--%s needs a value: %s", name,
					option->placeholder);
	}
	return omr_array_push(&arguments->values,
			      ((struct omr_option_value){option, .text = value}), err);
}

/* Parses a command's arguments, and moves the operands to the front of `words`. */
static enum outcome parse(struct omr_arguments *arguments, char **words, struct omr_error *err)
{
	const struct omr_command *command = arguments->command;
	size_t most = command->operand_count + command->optional_operands;
	bool options_ended = false;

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
	omr_close(&descriptor);
}

static bool run_command(const struct omr_program *program, struct omr_arguments *arguments,
			struct omr_error *err)
{
	bool ok = program->read_options
			  ? program->read_options(arguments, err)
			  : omr_options_parse(options_of(arguments->command), &arguments->values,
					      arguments->options, err);

	return ok && arguments->command->run(arguments, err);
}

int omr_program_run(const struct omr_program *program, char **argv)
{
	struct omr_arguments arguments = {.options = program->options, .status = EXIT_FAILURE};
	struct omr_error err;
	bool ok = true;

	omr_path_name_process();
	reserve_closed_streams();
	switch (parse_command(program, &arguments, argv[0] ? argv + 1 : argv, &err)) {
	case USAGE_ERROR:
		omr_error_append(&err, "\nsee `%s%s%s --help`", program->name,
				 arguments.command ? " " : "",
				 arguments.command ? arguments.command->name : "");
		arguments.status = OMR_EXIT_USAGE;
		ok = false;
		break;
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
		ok = run_command(program, &arguments, &err);
		break;
	}
	free(arguments.values.at);
	if (ok && (fflush(stdout) || ferror(stdout)))
		ok = omr_fail_errno(&err, "cannot write the output");
	if (ok)
		return EXIT_SUCCESS;
	omr_print_stderr(omr_text_format("%s: ", program->name).text, err.text);
	return arguments.status;
}
