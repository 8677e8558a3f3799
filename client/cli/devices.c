/* `omp-remote devices`: lists the servers' devices, as a table or as JSON. */
#include <stdio.h>
#include <string.h>

#include "client/cli/commands.h"
#include "core/util/array.h"
#include "core/util/text.h"
#include "core/util/units.h"

enum {
	COLUMNS = 9
};

static void set_row(struct omr_text *row, size_t *widths, const char *const *cells)
{
	for (size_t i = 0; i < COLUMNS; i++) {
		row[i] = omr_text_escaped(cells[i]);
		widths[i] = omr_max(widths[i], strlen(row[i].text));
	}
}

static void print_table(const struct omr_device_list *devices)
{
	static const char *const headings[COLUMNS] = {"DEVICE",	      "SERVER", "BACKEND",
						      "ARCHITECTURE", "MEMORY", "STACK CAP",
						      "DRIVER",	      "MODE",	"NAME"};
	static struct omr_text rows[1 + OMR_MAX_DEVICES][COLUMNS];
	size_t widths[COLUMNS] = {0};

	set_row(rows[0], widths, headings);
	for (size_t i = 0; i < devices->count; i++) {
		const Omr__Device *device = devices->at[i].device;

		set_row(rows[1 + i], widths,
			(const char *[COLUMNS]){
				omr_text_format("%zu", i).text, devices->at[i].server,
				device->backend, device->architecture,
				omr_size_text(device->memory).text,
				omr_size_text(device->stack_cap).text,
				device->driver[0] ? device->driver : "-",
				device->compute_mode[0] ? device->compute_mode : "-",
				device->name});
	}
	for (size_t i = 0; i <= devices->count; i++) {
		for (size_t column = 0; column < COLUMNS - 1; column++)
			printf("%-*s  ", (int)widths[column], rows[i][column].text);
		puts(rows[i][COLUMNS - 1].text);
	}
}

static const char *or_null(const char *text)
{
	return text[0] ? text : NULL;
}

static bool print_json(const struct omr_device_list *devices, struct omr_error *err)
{
	json_t *list = json_array();

	for (size_t i = 0; i < devices->count; i++) {
		const Omr__Device *device = devices->at[i].device;

		list = omr_json_append(
			list, json_pack("{sI ss ss sI ss ss sI sI sb ss? ss? ss?}", "device",
					(json_int_t)i, "server", devices->at[i].server, "backend",
					device->backend, "index", (json_int_t)device->index, "name",
					device->name, "architecture", device->architecture,
					"memory", (json_int_t)device->memory, "stack_cap",
					(json_int_t)device->stack_cap, "gpu", device->is_gpu, "id",
					or_null(device->id), "driver", or_null(device->driver),
					"compute_mode", or_null(device->compute_mode)));
	}
	if (!list)
		return omr_fail(err, OMR_ERR_INVALID,
				"a server describes a device in text that is not UTF-8");
	return omr_json_print(list, err);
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
	omr_link_free(&link);
	return ok;
}

const struct omr_command omr_devices_command = {
	.name = "devices",
	.summary = "List the devices that the servers offer.\n"
		   "A program numbers them likewise, leaving out those that cannot run its images.",
	.options = (const struct omr_option[]){OMR_SERVER_OPTIONS, OMR_JSON_OPTION, {0}},
	.run = list_devices,
};
