/*
 * Describes options in tables, and parses them into structs. A row is the only place that states an
 * option's name, type, default and help; the rest of the code reads the struct.
 */
#ifndef OMR_CORE_CONFIG_OPTION_H
#define OMR_CORE_CONFIG_OPTION_H

#include "core/util/array.h"

/* Holds the text that the command line or a configuration file gives for one option. */
struct omr_option_value {
	const struct omr_option *option;
	const char *text; /* empty only for a flag */
	const char *file; /* NULL for the command line */
	unsigned line;
};

typedef OMR_ARRAY(struct omr_option_value) omr_option_values;

/* An option's type is the function that parses its value into its field, which starts zeroed. */
typedef bool omr_option_type(const struct omr_option_value *value, void *field,
			     struct omr_error *err);

omr_option_type omr_option_flag;     /* bool; takes no value */
omr_option_type omr_option_text;     /* const char *, which points into the command line */
omr_option_type omr_option_repeated; /* any field; the command reads its omr_option_values */
omr_option_type omr_option_path;     /* struct omr_path; must be absolute if set in a file */
omr_option_type omr_option_number;   /* uint64_t */
omr_option_type omr_option_size;     /* uint64_t bytes, from "500M" or "20GiB" */
omr_option_type omr_option_duration; /* uint64_t nanoseconds, from "90", "1.5s", "10m" or "2h" */
omr_option_type omr_option_endpoint; /* struct omr_endpoint */

enum omr_option_scope {
	OMR_OPTION_COMMAND_LINE, /* a configuration file may not set it */
	OMR_OPTION_STATIC,	 /* a change in the file takes effect at a restart */
	OMR_OPTION_RELOADABLE,
};

/* Holds one row of a table of options. A row with no name ends the table. */
struct omr_option {
	const char *name;	 /* without the dashes */
	const char *placeholder; /* what --help calls the value; NULL for a flag */
	omr_option_type *type;
	enum omr_option_scope scope;
	size_t offset, size;	  /* of the option's field in the program's struct of options */
	const char *default_text; /* as a user would type it; NULL leaves the field zero */
	const char *help;	  /* "%s" stands for the default */
};

/* Expands to a row's scope, offset and size. */
#define OMR_OPTION_FIELD(scope, type, member) \
	scope, offsetof(type, member), sizeof(((type *)0)->member)

/* These return the option with that name, or the one that was probably meant; or else NULL. */
const struct omr_option *omr_option_named(const struct omr_option *table, const char *name);
const struct omr_option *omr_option_resembling(const struct omr_option *table, const char *typed);

/* Returns the value that was given for the field at `offset`, or NULL. */
const struct omr_option_value *omr_option_given(const omr_option_values *values, size_t offset);

/* Parses a value into its field of `options`. An error names the file and the line, if any. */
bool omr_option_parse(const struct omr_option_value *value, void *options, struct omr_error *err);
/* Parses the table's defaults, and then the values, into `options`. */
bool omr_options_parse(const struct omr_option *table, const omr_option_values *values,
		       void *options, struct omr_error *err);
/* Returns the name of a static option that differs between two structs of options, or NULL. */
const char *omr_options_needing_restart(const struct omr_option *table, const void *a,
					const void *b);

/* Sets an error that shows the option, its value and `remedy`. Returns false. */
bool omr_option_fail(const struct omr_option_value *value, const char *remedy,
		     struct omr_error *err);

#endif
