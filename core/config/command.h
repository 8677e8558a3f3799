/* Runs a program with subcommands. One table drives the parser, the checks and --help. */
#ifndef OMR_CORE_CONFIG_COMMAND_H
#define OMR_CORE_CONFIG_COMMAND_H

#include <stddef.h>
#include <stdint.h>

#include "core/util/error.h"

enum {
	OMR_MAX_OPTIONS = 32,
	OMR_EXIT_USAGE = 2,
};

struct omr_option {
	const char *name;  /* without the dashes; NULL ends a list */
	const char *value; /* what to call its value in the help; NULL for a flag */
	const char *help;
};

struct omr_arguments {
	const struct omr_command *command;
	const char *values[OMR_MAX_OPTIONS];
	const char *config_path;		/* the configuration file, or NULL */
	unsigned config_lines[OMR_MAX_OPTIONS]; /* each value's line in that file, or 0 */
	char **operands;			/* ends with NULL */
	size_t operand_count;
	int status; /* a failing command may set this, to exit with something other than 1 */
};

struct omr_command {
	const char *name;
	const char *operands; /* as the help shows them */
	size_t operand_count, optional_operands;
	bool wraps_program; /* more operands may follow, and the first one ends the options */
	const char *summary;
	const struct omr_option *options;
	bool (*run)(struct omr_arguments *arguments, struct omr_error *err);
};

struct omr_program {
	const char *name;
	const char *summary;
	const struct omr_command *const *commands; /* ends with NULL */
};

/* Parses argv and runs the command. Returns 0, 1 if it failed, or 2 for a wrong command line. */
int omr_program_run(const struct omr_program *program, char **argv);

/* Returns the option's value, "" for a flag, or NULL if the option was not given. */
const char *omr_option_value(const struct omr_arguments *arguments, const char *name);

/* These return the option with that name, or the one that was probably meant; or else NULL. */
const struct omr_option *omr_option_named(const struct omr_option *options, const char *name);
const struct omr_option *omr_option_resembling(const struct omr_option *options, const char *typed);

/* Prefixes the error with the file and line that set the option, if any. Returns false. */
bool omr_option_add_context(const struct omr_arguments *arguments, const char *name,
			    struct omr_error *err);
/* Sets an error that shows the option's value, where it was set, and `remedy`. Returns false. */
bool omr_option_fail(const struct omr_arguments *arguments, const char *name, const char *remedy,
		     struct omr_error *err);

/* These parse an option's value. They leave the output unchanged if the option was not given. */
bool omr_option_size(const struct omr_arguments *arguments, const char *name, uint64_t *size,
		     struct omr_error *err);
bool omr_option_number(const struct omr_arguments *arguments, const char *name, uint64_t *number,
		       struct omr_error *err);
/* Parses "90", "1.5s", "10m" or "2h". Leaves the output unchanged if the option was not given. */
bool omr_option_duration(const struct omr_arguments *arguments, const char *name,
			 uint64_t *nanoseconds, struct omr_error *err);

#endif
