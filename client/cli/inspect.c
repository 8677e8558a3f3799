/* `omp-remote inspect`: prints the device images in a program, and their kernels. */
#include <inttypes.h>
#include <stdio.h>

#include "client/cli/commands.h"
#include "client/cli/inspect_images.h"
#include "core/util/text.h"
#include "core/util/units.h"

#define ROW "  %-12s  %4s  %7s  %4s  %6s  %6s  %7s  %7s  %6s  %s\n"

/* A kernel's numbers, as the table and the JSON give them. Each is -1 if the image does not say. */
struct figures {
	int64_t arguments, max_threads, registers, spills, shared_memory, scratch;
};

static struct figures figures_of(const struct omr_kernel_info *kernel, enum omr_image_kind kind)
{
	bool compiled = kind != OMR_IMAGE_SPIRV;

	return (struct figures){
		.arguments = (int64_t)omr_max(kernel->parameter_size / sizeof(uint64_t), 1) - 1,
		.max_threads = kernel->max_threads ? kernel->max_threads : INT64_C(-1),
		.registers = compiled ? kernel->registers : INT64_C(-1),
		.spills = kind == OMR_IMAGE_AMD ? kernel->spills : INT64_C(-1),
		.shared_memory = compiled ? kernel->shared_memory : INT64_C(-1),
		.scratch = compiled ? kernel->scratch : INT64_C(-1),
	};
}

static struct omr_text cell(int64_t figure)
{
	return figure < 0 ? omr_text_format("-") : omr_text_format("%" PRId64, figure);
}

static void print_kernel(const struct omr_kernel_info *kernel, enum omr_image_kind kind)
{
	struct figures figures = figures_of(kernel, kind);

	if (kind == OMR_IMAGE_X86_64)
		printf(ROW, "-", "-", "-", "-", "-", "-", "-", "-", "-", kernel->name);
	else
		printf(ROW, omr_kernel_mode_name(kernel->mode), cell(figures.arguments).text,
		       cell(figures.max_threads).text, cell(figures.registers).text,
		       cell(figures.spills).text, cell(figures.shared_memory).text,
		       cell(figures.scratch).text, kernel->dynamic_stack ? "yes" : "no",
		       kernel->may_print ? "yes" : "no", kernel->name);
}

static void print_devices(uint64_t devices)
{
	int count = __builtin_popcountll(devices);

	printf(", runs on %s", count == 0   ? "no device of the server"
			       : count == 1 ? "device"
					    : "devices");
	for (uint64_t left = devices; left; left &= left - 1)
		printf("%s %d", left == devices ? "" : ",", __builtin_ctzll(left));
}

static void print_image(const struct omr_inspected_image *image, bool has_server)
{
	printf("%s, %s", image->architecture, omr_size_text(image->size).text);
	if (has_server)
		print_devices(image->runs_on);
	putchar('\n');
	if (image->problem)
		printf("  unusable: %s\n", image->problem);
	if (!image->kernels.count)
		return;
	if (image->has_rpc_client && image->kind != OMR_IMAGE_NVIDIA)
		puts("  has LLVM's RPC client: a kernel that uses it will fault or hang");
	for (size_t i = 0; image->has_rpc_client && i < image->kernels.count; i++)
		if (image->kernels.at[i].uses_rpc)
			printf("  will be refused, since it uses LLVM's RPC client: %s\n",
			       image->kernels.at[i].name);
	printf(ROW, "MODE", "ARGS", "THREADS", "REGS", "SPILLS", "SHARED", "SCRATCH", "DYNAMIC",
	       "PRINTS", "KERNEL");
	for (size_t i = 0; i < image->kernels.count; i++)
		print_kernel(&image->kernels.at[i], image->kind);
}

static json_t *number(int64_t figure)
{
	return figure < 0 ? json_null() : json_integer(figure);
}

static json_t *kernel_json(const struct omr_kernel_info *kernel, enum omr_image_kind kind)
{
	struct figures figures = figures_of(kernel, kind);

	if (kind == OMR_IMAGE_X86_64)
		return json_pack("{ss}", "name", kernel->name);
	/* clang-format off */
	return json_pack("{ss ss so so so so so so sb sb so}",
			 "name", kernel->name,
			 "mode", omr_kernel_mode_name(kernel->mode),
			 "arguments", number(figures.arguments),
			 "max_threads", number(figures.max_threads),
			 "registers", number(figures.registers),
			 "spills", number(figures.spills),
			 "shared_memory", number(figures.shared_memory),
			 "scratch", number(figures.scratch),
			 "dynamic_stack", kernel->dynamic_stack,
			 "may_print", kernel->may_print,
			 "uses_rpc", kind == OMR_IMAGE_NVIDIA ? json_boolean(kernel->uses_rpc)
							      : json_null());
	/* clang-format on */
}

static json_t *image_json(const struct omr_inspected_image *image, bool has_server)
{
	json_t *kernels = json_array(), *runs_on = has_server ? json_array() : json_null();

	for (size_t i = 0; i < image->kernels.count; i++)
		kernels = omr_json_append(kernels, kernel_json(&image->kernels.at[i], image->kind));
	for (uint64_t left = image->runs_on; left; left &= left - 1)
		runs_on = omr_json_append(runs_on, json_integer(__builtin_ctzll(left)));
	return json_pack("{ss sI ss? so sb so}", "architecture", image->architecture, "size",
			 (json_int_t)image->size, "problem", image->problem, "runs_on", runs_on,
			 "rpc_client", image->has_rpc_client, "kernels", kernels);
}

static bool inspect(struct omr_arguments *arguments, struct omr_error *err)
{
	const struct omr_cli_options *options = arguments->options;
	bool has_server = options->server || options->cluster.host || options->cluster.slurm;
	omr_inspected_images images = {0};
	struct omr_link link = {0};
	bool ok;

	if (has_server && !omr_cli_connect(arguments, &link, err))
		return false;
	ok = omr_inspect_images(arguments->operands[0], &link.devices, &images, err);
	if (ok && options->json) {
		json_t *list = json_array();

		for (size_t i = 0; i < images.count; i++)
			list = omr_json_append(list, image_json(&images.at[i], has_server));
		ok = omr_json_print(list, err);
	}
	for (size_t i = 0; ok && !options->json && i < images.count; i++) {
		if (i)
			putchar('\n');
		print_image(&images.at[i], has_server);
	}
	omr_inspected_images_free(&images);
	if (has_server)
		omr_link_free(&link);
	return ok;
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
