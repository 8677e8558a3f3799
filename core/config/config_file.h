/* Reads a file of `name = value` lines, which supplies the options that a command line lacks. */
#ifndef OMR_CORE_CONFIG_CONFIG_FILE_H
#define OMR_CORE_CONFIG_CONFIG_FILE_H

#include "core/config/command.h"
#include "core/config/table_file.h"

struct omr_config {
	struct omr_table_file file;
	omr_option_values values; /* they point into `file` */
};

/* Reads a file that sets options of `table`. Free `config` afterwards, even if this fails. */
bool omr_config_read(struct omr_config *config, const char *path, const struct omr_option *table,
		     struct omr_error *err);
/* Frees the configuration, and leaves one that sets nothing. */
void omr_config_free(struct omr_config *config);

/*
 * Parses into `options` the values that the command takes and its command line lacks. Paths apply
 * to every command, because all must agree on where the files are.
 */
bool omr_config_apply(const struct omr_config *config, const struct omr_arguments *command_line,
		      void *options, struct omr_error *err);

#endif
