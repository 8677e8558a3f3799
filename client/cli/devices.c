/* `omp-remote devices`: lists the servers' devices, as a table or as JSON. */
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/commands.h"
#include "core/util/array.h"
#include "core/util/text.h"
#include "core/util/units.h"

struct cell {
	char text[512];
};

static struct cell cell(const char *text)
{
	struct cell safe;

	omr_text_escape(safe.text, sizeof(safe.text), text, strlen(text));
	return safe;
}

enum {
	COLUMNS = 9
};

struct row {
	struct cell cells[COLUMNS];
};

static struct row row_of(const struct omr_device_list *devices, size_t number)
{
	const Omr__Device *device = devices->at[number].device;
	struct row row = {{
		{""},
		cell(devices->at[number].server),
		cell(device->backend),
		cell(device->architecture),
		cell(omr_size_text(device->memory).text),
		cell(omr_size_text(device->stack_cap).text),
		cell(device->driver[0] ? device->driver : "-"),
		cell(device->compute_mode[0] ? device->compute_mode : "-"),
		cell(device->name),
	}};

	snprintf(row.cells[0].text, sizeof(row.cells[0].text), "%zu", number);
	return row;
}

static void print_row(const struct row *row, const size_t *widths)
{
	for (size_t i = 0; i < COLUMNS - 1; i++)
		printf("%-*s  ", (int)widths[i], row->cells[i].text);
	puts(row->cells[COLUMNS - 1].text);
}

static void print_table(const struct omr_device_list *devices)
{
	static struct row rows[1 + OMR_MAX_DEVICES];
	size_t widths[COLUMNS] = {0};

	rows[0] = (struct row){{{"DEVICE"},
				{"SERVER"},
				{"BACKEND"},
				{"ARCHITECTURE"},
				{"MEMORY"},
				{"STACK CAP"},
				{"DRIVER"},
				{"MODE"},
				{"NAME"}}};
	for (size_t i = 0; i < devices->count; i++)
		rows[1 + i] = row_of(devices, i);
	for (size_t i = 0; i <= devices->count; i++)
		for (size_t column = 0; column < COLUMNS; column++)
			widths[column] =
				omr_max(widths[column], strlen(rows[i].cells[column].text));
	for (size_t i = 0; i <= devices->count; i++)
		print_row(&rows[i], widths);
}

static const char *or_null(const char *text)
{
	return text[0] ? text : NULL;
}

static bool print_json(const struct omr_device_list *devices, struct omr_error *err)
{
	json_t *list = json_array();
	bool ok = list;

	for (size_t i = 0; ok && i < devices->count; i++) {
		const Omr__Device *device = devices->at[i].device;

		ok = json_array_append_new(
			     list,
			     json_pack("{sI ss ss sI ss ss sI sI sb ss? ss? ss?}", "device",
				       (json_int_t)i, "server", devices->at[i].server, "backend",
				       device->backend, "index", (json_int_t)device->index, "name",
				       device->name, "architecture", device->architecture, "memory",
				       (json_int_t)device->memory, "stack_cap",
				       (json_int_t)device->stack_cap, "gpu", device->is_gpu, "id",
				       or_null(device->id), "driver", or_null(device->driver),
				       "compute_mode", or_null(device->compute_mode))) == 0;
	}
	if (ok) {
		json_dumpf(list, stdout, JSON_INDENT(2));
		putchar('\n');
	}
	json_decref(list);
	return ok || omr_fail(err, OMR_ERR_INVALID,
			      "a server describes a device in text that is not UTF-8");
}

static bool list_devices(struct omr_arguments *arguments, struct omr_error *err)
{
	const struct omr_cli_options *options = arguments->options;
	struct omr_link link;
	bool ok = true;

	if (!omr_cli_connect(arguments, &link, err))
		return false;
	if (options->json)
		ok = print_json(&link.devices, err);
	else
		print_table(&link.devices);
	omr_cli_disconnect(&link);
	return ok;
}

const struct omr_command omr_devices_command = {
	.name = "devices",
	.summary = "List the devices that the servers offer.\n"
		   "A program numbers them likewise, leaving out those that cannot run its images.",
	.options = (const struct omr_option[]){OMR_SERVER_OPTIONS, OMR_JSON_OPTION, {0}},
	.run = list_devices,
};
