/* `omp-remote inspect`: prints the device images in a program, and their kernels. */
#include <stdio.h>

#include "client/cli/commands.h"
#include "client/cli/inspect_images.h"
#include "core/util/array.h"
#include "core/util/units.h"

/* The columns of the kernel table, in order. The name comes last, since it is long. */
static const struct {
	const char *key, *heading;
	int width;
} columns[] = {
	{"mode", "MODE", -12},	   {"arguments", "ARGS", 4},	    {"max_threads", "THREADS", 7},
	{"registers", "REGS", 4},  {"spills", "SPILLS", 6},	    {"shared_memory", "SHARED", 6},
	{"scratch", "SCRATCH", 7}, {"dynamic_stack", "DYNAMIC", 7}, {"may_print", "PRINTS", 6},
	{"name", "KERNEL", 0},
};

static void print_cell(const json_t *value, int width)
{
	if (json_is_integer(value))
		printf("  %*" JSON_INTEGER_FORMAT, width, json_integer_value(value));
	else if (json_is_boolean(value))
		printf("  %*s", width, json_is_true(value) ? "yes" : "no");
	else
		printf("  %*s", width, json_is_string(value) ? json_string_value(value) : "-");
}

static void print_kernels(const json_t *kernels)
{
	if (!json_array_size(kernels))
		return;
	for (size_t i = 0; i < OMR_LENGTH(columns); i++)
		printf("  %*s", columns[i].width, columns[i].heading);
	putchar('\n');
	for (size_t row = 0; row < json_array_size(kernels); row++) {
		for (size_t i = 0; i < OMR_LENGTH(columns); i++)
			print_cell(json_object_get(json_array_get(kernels, row), columns[i].key),
				   columns[i].width);
		putchar('\n');
	}
}

static void print_devices(const json_t *numbers)
{
	size_t count = json_array_size(numbers);

	printf(", runs on %s", count == 0   ? "no device of the server"
			       : count == 1 ? "device"
					    : "devices");
	for (size_t i = 0; i < count; i++)
		printf("%s %" JSON_INTEGER_FORMAT, i ? "," : "",
		       json_integer_value(json_array_get(numbers, i)));
}

static void print_rpc(const json_t *kernels)
{
	for (size_t i = 0; i < json_array_size(kernels); i++) {
		const json_t *kernel = json_array_get(kernels, i);
		const json_t *uses = json_object_get(kernel, "uses_rpc");

		if (json_is_null(uses)) {
			puts("  has LLVM's RPC client: a kernel that uses it will fault or hang");
			return;
		}
		if (json_is_true(uses))
			printf("  will be refused, since it uses LLVM's RPC client: %s\n",
			       json_string_value(json_object_get(kernel, "name")));
	}
}

static void print_image(const json_t *image)
{
	const char *problem = json_string_value(json_object_get(image, "problem"));
	const json_t *runs_on = json_object_get(image, "runs_on");
	json_int_t size = json_integer_value(json_object_get(image, "size"));

	printf("%s, %s", json_string_value(json_object_get(image, "architecture")),
	       omr_size_text((uint64_t)size).text);
	if (json_is_array(runs_on))
		print_devices(runs_on);
	putchar('\n');
	if (problem)
		printf("  unusable: %s\n", problem);
	if (json_is_true(json_object_get(image, "rpc_client")))
		print_rpc(json_object_get(image, "kernels"));
	print_kernels(json_object_get(image, "kernels"));
}

static void print_images(const json_t *images)
{
	for (size_t i = 0; i < json_array_size(images); i++) {
		if (i)
			putchar('\n');
		print_image(json_array_get(images, i));
	}
}

static bool describe(const struct omr_arguments *arguments, json_t **images, struct omr_error *err)
{
	const struct omr_cli_options *options = arguments->options;
	const char *path = arguments->operands[0];
	struct omr_link link;
	bool ok;

	if (!options->server && !options->cluster.host && !options->cluster.slurm)
		return omr_inspect_images(path, NULL, images, err);
	if (!omr_cli_connect(arguments, &link, err))
		return false;
	ok = omr_inspect_images(path, &link.devices, images, err);
	omr_cli_disconnect(&link);
	return ok;
}

static bool inspect(struct omr_arguments *arguments, struct omr_error *err)
{
	const struct omr_cli_options *options = arguments->options;
	json_t *images;

	if (!describe(arguments, &images, err))
		return false;
	if (options->json) {
		json_dumpf(images, stdout, JSON_INDENT(2));
		putchar('\n');
	} else {
		print_images(images);
	}
	json_decref(images);
	return true;
}

static const struct omr_option table[] = {
	{"server", "ADDRESS[,ADDRESS...]", omr_option_text, OMR_CLI_FIELD(server), NULL,
	 "also say which of their devices take each image"},
	OMR_CLUSTER_OPTIONS,
	OMR_JSON_OPTION,
	{0},
};

const struct omr_command omr_inspect_command = {
	.name = "inspect",
	.operands = "PROGRAM",
	.operand_count = 1,
	.summary =
		"List the device images in a program or library, and their kernels.\n"
		"THREADS is the most in a block. SHARED is bytes for a block, SCRATCH for a thread.\n"
		"DYNAMIC says whether a kernel's stack is sized by LIBOMPTARGET_STACK_SIZE.",
	.options = table,
	.run = inspect,
};
