/* Reads a file of `name = value` lines, which supplies the options that a command line lacks. */
#ifndef OMR_CORE_CONFIG_CONFIG_FILE_H
#define OMR_CORE_CONFIG_CONFIG_FILE_H

#include "core/config/command.h"
#include "core/config/table_file.h"

/* Says what a file may set: each of `options` that takes a value and is not in `exceptions`. */
struct omr_config_schema {
	const struct omr_option *options;
	const char *const *exceptions; /* ends with NULL */
};

struct omr_config {
	struct omr_table_file file;
	const struct omr_option *options;
	const char *values[OMR_MAX_OPTIONS]; /* in the order of the options */
	unsigned lines[OMR_MAX_OPTIONS];
};

/* Reads the file and checks it against the schema. Fails if the file does not exist. */
bool omr_config_read(struct omr_config *config, const char *path,
		     const struct omr_config_schema *schema, struct omr_error *err);
void omr_config_free(struct omr_config *config);

/* Returns the option's value, or NULL if the file does not set it. */
const char *omr_config_value(const struct omr_config *config, const char *name);
/* Fills in the command's options that were not given. `config` must outlast `arguments`. */
void omr_config_apply(const struct omr_config *config, struct omr_arguments *arguments);

#endif
