/* Runs a program with subcommands. One table drives the parser, the checks and --help. */
#ifndef OMR_CORE_CONFIG_COMMAND_H
#define OMR_CORE_CONFIG_COMMAND_H

#include "core/config/option.h"

#define OMR_EXIT_USAGE 2

struct omr_arguments {
	const struct omr_command *command;
	omr_option_values values; /* the options as the command line gives them */
	void *options;		  /* the program's struct of options, filled in */
	char **operands;	  /* ends with NULL */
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
	void *options; /* the zeroed struct that the commands' options are parsed into */
	/* If set, this function fills in `options`, for a program that also reads a file. */
	bool (*read_options)(struct omr_arguments *arguments, struct omr_error *err);
};

/* Parses argv and runs the command. Returns 0, 1 if it failed, or 2 for a wrong command line. */
int omr_program_run(const struct omr_program *program, char **argv);

#endif
