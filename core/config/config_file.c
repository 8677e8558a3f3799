#include "core/config/config_file.h"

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

static bool check_value(const struct omr_option *option, const char *const *exceptions,
			const char *value, struct omr_error *err)
{
	while (*exceptions && strcmp(*exceptions, option->name) != 0)
		exceptions++;
	if (!option->value || *exceptions)
		return omr_fail(err, OMR_ERR_INVALID, "--%s belongs on the command line",
				option->name);
	if ((strcmp(option->value, "DIR") == 0 || strcmp(option->value, "FILE") == 0) &&
	    value[0] != '/')
		return omr_fail(err, OMR_ERR_INVALID, "%s is '%.200s'; give the whole path, from /",
				option->name, value);
	return true;
}

static bool take_row(struct omr_config *config, const struct omr_config_schema *schema,
		     const struct omr_row *row, struct omr_error *err)
{
	char *name = omr_table_file_rejoin(&config->file, row);
	const struct omr_option *option;
	const char *value;
	size_t i;

	if (!split(name, &value, err))
		return false;
	option = omr_option_named(config->options, name);
	if (!option) {
		omr_error_set(err, OMR_ERR_INVALID, "unknown option '%.200s'", name);
		option = omr_option_resembling(config->options, name + strspn(name, "-"));
		if (option)
			omr_error_append(err, "; did you mean %s?", option->name);
		return false;
	}
	i = (size_t)(option - config->options);
	if (config->values[i])
		return omr_fail(err, OMR_ERR_INVALID, "%s is set on line %u too; keep one", name,
				config->lines[i]);
	config->values[i] = value;
	config->lines[i] = row->line;
	return check_value(option, schema->exceptions, value, err);
}

static bool take_rows(struct omr_config *config, const struct omr_config_schema *schema,
		      struct omr_error *err)
{
	const struct omr_table_file *file = &config->file;

	if (!file->original)
		return omr_fail(err, OMR_ERR_INVALID, "there is no configuration file %s",
				file->path.text);
	for (size_t i = 0; i < file->rows.count; i++)
		if (!take_row(config, schema, &file->rows.at[i], err))
			return omr_table_file_add_context(file, &file->rows.at[i], err);
	return true;
}

bool omr_config_read(struct omr_config *config, const char *path,
		     const struct omr_config_schema *schema, struct omr_error *err)
{
	*config = (struct omr_config){.options = schema->options};
	if (!omr_table_file_read_path(&config->file, path, err))
		return false;
	if (take_rows(config, schema, err))
		return true;
	omr_config_free(config);
	return false;
}

void omr_config_free(struct omr_config *config)
{
	omr_table_file_free(&config->file);
}

const char *omr_config_value(const struct omr_config *config, const char *name)
{
	const struct omr_option *option = omr_option_named(config->options, name);

	return option ? config->values[option - config->options] : NULL;
}

void omr_config_apply(const struct omr_config *config, struct omr_arguments *arguments)
{
	const struct omr_option *wanted = arguments->command->options;

	arguments->config_path = config->file.path.text;
	for (size_t i = 0; config->options[i].name; i++) {
		const struct omr_option *option = omr_option_named(wanted, config->options[i].name);

		if (option && !arguments->values[option - wanted]) {
			arguments->values[option - wanted] = config->values[i];
			arguments->config_lines[option - wanted] = config->lines[i];
		}
	}
}
