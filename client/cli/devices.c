/* `devices`: what the servers offer. */
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/commands.h"
#include "core/array.h"
#include "core/text.h"

struct cell {
	char text[512];
};

static struct cell cell(const char *text)
{
	struct cell safe;

	omr_text_escape(safe.text, sizeof(safe.text), text, strlen(text));
	return safe;
}

static void print_table(const struct omr_offers *offers)
{
	int server = (int)strlen("SERVER"), architecture = (int)strlen("ARCHITECTURE");

	for (size_t i = 0; i < offers->count; i++) {
		const struct omr_offer *offer = &offers->at[i];

		server = (int)omr_max((size_t)server, strlen(offer->server));
		architecture = (int)omr_max((size_t)architecture,
					    strlen(cell(offer->device->architecture).text));
	}
	printf("DEVICE  %-*s  BACKEND  %-*s  %-10s %-10s NAME\n", server, "SERVER", architecture,
	       "ARCHITECTURE", "MEMORY", "STACK CAP");
	for (size_t i = 0; i < offers->count; i++) {
		const Omr__Device *device = offers->at[i].device;

		printf("%-6zu  %-*s  %-7s  %-*s  %-10s %-10s %s\n", i, server, offers->at[i].server,
		       cell(device->backend).text, architecture, cell(device->architecture).text,
		       omr_size_text(device->memory).text, omr_size_text(device->stack_cap).text,
		       cell(device->name).text);
	}
}

static bool print_json(const struct omr_offers *offers, struct omr_error *err)
{
	json_t *devices = json_array();
	bool ok = devices;

	for (size_t i = 0; ok && i < offers->count; i++) {
		const Omr__Device *device = offers->at[i].device;

		ok = json_array_append_new(
			     devices,
			     json_pack("{sI ss ss sI ss ss sI sI}", "device", (json_int_t)i,
				       "server", offers->at[i].server, "backend", device->backend,
				       "index", (json_int_t)device->index, "name", device->name,
				       "architecture", device->architecture, "memory",
				       (json_int_t)device->memory, "stack_cap",
				       (json_int_t)device->stack_cap)) == 0;
	}
	if (ok) {
		json_dumpf(devices, stdout, JSON_INDENT(2));
		putchar('\n');
	}
	json_decref(devices);
	return ok ||
	       omr_fail(err, OMR_INVALID, "a server describes a device in text that is not UTF-8");
}

static bool list_devices(struct omr_arguments *arguments, struct omr_error *err)
{
	struct omr_link link;
	bool ok = true;

	if (!omr_cli_connect(arguments, &link, err))
		return false;
	if (omr_option_value(arguments, "json"))
		ok = print_json(&link.offers, err);
	else
		print_table(&link.offers);
	omr_cli_disconnect(&link);
	return ok;
}

const struct omr_command omr_devices_command = {
	.name = "devices",
	.summary = "List the devices that the servers offer.\n"
		   "A program numbers them likewise, leaving out those that cannot run its images.",
	.options =
		(const struct omr_option[]){OMR_SERVER_OPTION, {"json", NULL, "print JSON"}, {0}},
	.run = list_devices,
};
