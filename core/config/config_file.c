#include "core/config/config_file.h"

#include <stdlib.h>
#include <string.h>

#define SPACES " \t"

/* Cuts the line into its name and its value, in place. */
static bool split(char *line, const char **value, struct omr_error *err)
{
	size_t name_length = strcspn(line, SPACES "=");
	char *rest = line + name_length + strspn(line + name_length, SPACES), *last;

	if (name_length == 0 || *rest != '=')
		return omr_fail(err, OMR_ERR_INVALID,
				"'%.200s' is not `name = value`; a comment starts with #", line);
	rest += 1 + strspn(rest + 1, SPACES);
	line[name_length] = '\0';
	if (*rest == '"' || *rest == '\'') {
		last = rest + strlen(rest) - 1;
		if (last == rest || *last != *rest)
			return omr_fail(
				err, OMR_ERR_INVALID,
				"the quote is not closed; a value needs no quotes, and cannot "
				"hold a # after a space");
		*last = '\0';
		rest++;
	}
	*value = rest;
	return *rest || omr_fail(err, OMR_ERR_INVALID,
				 "%.200s has no value; give one, or remove the line", line);
}

static bool take_row(struct omr_config *config, const struct omr_option *table,
		     const struct omr_row *row, struct omr_error *err)
{
	struct omr_option_value value = {.file = config->file.path.text, .line = row->line};
	const struct omr_option_value *earlier;
	const struct omr_option *meant;
	char *name = row->first;

	if (!split(name, &value.text, err))
		return false;
	if (!(value.option = omr_option_named(table, name))) {
		omr_error_set(err, OMR_ERR_INVALID, "unknown option '%.200s'", name);
		if ((meant = omr_option_resembling(table, name + strspn(name, "-"))))
			omr_error_append(err, "; did you mean %s?", meant->name);
		return false;
	}
	if ((earlier = omr_option_given(&config->values, value.option->offset)))
		return omr_fail(err, OMR_ERR_INVALID, "%s is set on line %u too; keep one", name,
				earlier->line);
	if (value.option->scope == OMR_OPTION_COMMAND_LINE)
		return omr_fail(err, OMR_ERR_INVALID, "--%s belongs on the command line", name);
	if (value.option->type == omr_option_path && value.text[0] != '/')
		return omr_option_fail(&value, "give the whole path, from /", err);
	return omr_array_push(&config->values, value, err);
}

bool omr_config_read(struct omr_config *config, const char *path, const struct omr_option *table,
		     struct omr_error *err)
{
	struct omr_table_file *file = &config->file;

	config->values = (omr_option_values){0};
	if (!omr_table_file_read_lines(file, path, err))
		return false;
	if (!file->original)
		return omr_fail(err, OMR_ERR_INVALID, "there is no configuration file %s", path);
	for (size_t i = 0; i < file->rows.count; i++)
		if (!take_row(config, table, &file->rows.at[i], err))
			return omr_table_file_add_context(file, &file->rows.at[i], err);
	return true;
}

void omr_config_free(struct omr_config *config)
{
	omr_table_file_free(&config->file);
	free(config->values.at);
	config->values = (omr_option_values){0};
}

bool omr_config_apply(const struct omr_config *config, const struct omr_arguments *command_line,
		      void *options, struct omr_error *err)
{
	for (size_t i = 0; i < config->values.count; i++) {
		const struct omr_option *option = config->values.at[i].option;
		bool applies = option->type == omr_option_path ||
			       omr_option_named(command_line->command->options, option->name);

		if (applies && !omr_option_given(&command_line->values, option->offset) &&
		    !omr_option_parse(&config->values.at[i], options, err))
			return false;
	}
	return true;
}
