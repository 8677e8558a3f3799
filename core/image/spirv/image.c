#include "core/image/spirv/image.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/image/gpu_internal.h"
#include "core/image/spirv/runtime_abi.h"

enum {
	FIRST_PARAMETER = 3, /* its index among the words of OpTypeFunction */
	MAX_CAST_DEPTH = 8,
};

/* These index the members of the first struct in KERNEL_kernel_environment. */
enum {
	MODE = 2,
	MIN_THREADS,
	MAX_THREADS,
	REDUCTION_SIZE = 7,
};

/* Says what a function does, itself or through the functions that it calls. */
enum trait {
	PRINTS = 1,
	HAS_STACK = 2,
	SETS_MARKER = 4,
};

struct function {
	unsigned traits;
	uint32_t first_call; /* the list of calls to the function; links are indices plus 1 */
};

struct call {
	uint32_t caller, next;
};

struct trait_graph {
	const struct omr_spirv_module *module;
	struct function *functions; /* by id */
	OMR_ARRAY(struct call) calls;
	OMR_ARRAY(uint32_t) changed;
};

static uint32_t without_casts(const struct omr_spirv_module *module, uint32_t id)
{
	for (int i = 0; i < MAX_CAST_DEPTH; i++) {
		struct omr_instruction cast = omr_spirv_definition(module, id);

		if (cast.opcode != SpvOpBitcast && cast.opcode != SpvOpPtrCastToGeneric)
			break;
		id = omr_spirv_word(cast, 3);
	}
	return omr_spirv_linked_id(module, id);
}

static unsigned traits_of(const struct omr_spirv_module *module, struct omr_instruction instruction,
			  uint32_t marker)
{
	const char *name = omr_spirv_id(module, omr_spirv_word(instruction, 2))->name;

	if (instruction.opcode == SpvOpFunction && name && strcmp(name, OMR_SPIRV_OVERFLOW) == 0)
		return HAS_STACK;
	if (instruction.opcode == SpvOpStore && marker &&
	    without_casts(module, omr_spirv_word(instruction, 1)) == marker)
		return SETS_MARKER;
	return omr_spirv_is_printf(module, instruction) ? PRINTS : 0;
}

static bool add_traits(struct trait_graph *graph, uint32_t function, unsigned traits,
		       struct omr_error *err)
{
	if (!(traits & ~graph->functions[function].traits))
		return true;
	graph->functions[function].traits |= traits;
	return omr_array_push(&graph->changed, function, err);
}

static bool add_call(struct trait_graph *graph, uint32_t caller, uint32_t callee,
		     struct omr_error *err)
{
	struct function *called;

	if (omr_spirv_definition(graph->module, callee).opcode != SpvOpFunction)
		return omr_fail_damaged(err, "SPIR-V calls");
	called = &graph->functions[omr_spirv_linked_id(graph->module, callee)];
	if (!omr_array_push(&graph->calls, ((struct call){caller, called->first_call}), err))
		return false;
	called->first_call = (uint32_t)graph->calls.count;
	return true;
}

static bool find_traits(struct trait_graph *graph, struct omr_error *err)
{
	const struct omr_spirv_module *module = graph->module;
	uint32_t function = 0, marker = omr_spirv_variable(module, OMR_SPIRV_MARKER);

	OMR_SPIRV_FOREACH(instruction, module) {
		if (instruction.opcode == SpvOpFunction)
			function = omr_spirv_word(instruction, 2);
		if (!add_traits(graph, function, traits_of(module, instruction, marker), err) ||
		    (instruction.opcode == SpvOpFunctionCall &&
		     !add_call(graph, function, omr_spirv_word(instruction, 3), err)))
			return false;
	}
	while (graph->changed.count) {
		struct function callee =
			graph->functions[graph->changed.at[--graph->changed.count]];

		for (uint32_t i = callee.first_call; i; i = graph->calls.at[i - 1].next)
			if (!add_traits(graph, graph->calls.at[i - 1].caller, callee.traits, err))
				return false;
	}
	return true;
}

static uint32_t bound_if_positive(uint32_t value)
{
	return value <= INT32_MAX ? value : 0;
}

static bool read_environment(const struct omr_spirv_module *module, struct omr_kernel_info *info,
			     struct omr_error *err)
{
	uint32_t variable, settings;
	char *name;

	if (asprintf(&name, "%s_kernel_environment", info->name) < 0)
		return omr_fail_memory(err);
	variable = omr_spirv_variable(module, name);
	free(name);
	if (!variable)
		return omr_fail(err, OMR_ERR_UNSUPPORTED,
				"the image was not linked as the server needs; " OMR_SPIRV_REBUILD
				", and link with those flags too");

	settings = omr_spirv_word(omr_spirv_definition(module, variable), 4);
	settings = omr_spirv_element(module, settings, 0);
	info->mode = omr_spirv_value(module, omr_spirv_element(module, settings, MODE));
	info->min_threads = bound_if_positive(
		omr_spirv_value(module, omr_spirv_element(module, settings, MIN_THREADS)));
	info->max_threads = bound_if_positive(
		omr_spirv_value(module, omr_spirv_element(module, settings, MAX_THREADS)));
	info->reduction_size =
		omr_spirv_value(module, omr_spirv_element(module, settings, REDUCTION_SIZE));
	if (info->mode == OMR_MODE_GENERIC)
		info->min_threads = info->max_threads = 1;
	else if (info->mode != OMR_MODE_SPMD)
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"kernel %.500s is neither generic nor SPMD; do without ompx_bare and -fopenmp-assume-* flags",
			info->name);
	return true;
}

static struct omr_instruction parameter_type(const struct omr_spirv_module *module,
					     const struct omr_spirv_kernel *kernel, uint32_t index)
{
	return omr_spirv_definition(module, omr_spirv_word(kernel->type, FIRST_PARAMETER + index));
}

bool omr_spirv_takes_pointer(const struct omr_spirv_image *image,
			     const struct omr_spirv_kernel *kernel, uint32_t parameter)
{
	return parameter_type(&image->module, kernel, parameter).opcode == SpvOpTypePointer;
}

static bool read_parameters(const struct omr_spirv_module *module, struct omr_spirv_kernel *kernel,
			    struct omr_error *err)
{
	if (kernel->type.opcode != SpvOpTypeFunction || kernel->type.length <= FIRST_PARAMETER)
		return omr_fail_damaged(err, "kernel types");
	for (uint32_t i = 0; i < kernel->type.length - FIRST_PARAMETER; i++) {
		struct omr_instruction type = parameter_type(module, kernel, i);
		uint32_t detail = omr_spirv_word(type, 2);

		if (!(type.opcode == SpvOpTypePointer && detail == SpvStorageClassCrossWorkgroup) &&
		    !(type.opcode == SpvOpTypeInt && detail == 64 && i > 0))
			return omr_fail(
				err, OMR_ERR_UNSUPPORTED,
				"parameter %u of kernel %.500s is neither a global pointer nor 64 bits; " OMR_SPIRV_REBUILD,
				i, kernel->info.name);
		kernel->info.parameter_size += sizeof(uint64_t);
	}
	return true;
}

static bool read_kernel(const struct trait_graph *graph, struct omr_instruction entry,
			struct omr_spirv_kernel *kernel, struct omr_error *err)
{
	const struct omr_spirv_module *module = graph->module;
	struct omr_instruction function = omr_spirv_definition(module, omr_spirv_word(entry, 2));
	unsigned traits;

	if (function.opcode != SpvOpFunction)
		return omr_fail_damaged(err, "entry points");
	traits = graph->functions[omr_spirv_word(entry, 2)].traits;
	*kernel = (struct omr_spirv_kernel){
		.info = {.name = (char *)omr_spirv_text(entry, 3),
			 .may_print = traits & PRINTS,
			 .dynamic_stack = traits & HAS_STACK},
		.type = omr_spirv_definition(module, omr_spirv_word(function, 4)),
	};
	if (!omr_spirv_variable(module, OMR_SPIRV_MARKER))
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"the image was built without omp-remote's device runtime; " OMR_SPIRV_REBUILD);
	/* clang 22's OpenMP optimiser deletes the device runtime's store to the marker. */
	if (!(traits & SETS_MARKER))
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"kernel %.500s was built with another device runtime, or without -openmp-opt-disable, which makes clang 22 lose stores; " OMR_SPIRV_REBUILD,
			kernel->info.name);
	/* With -O0, a kernel's regions are called with arguments of the wrong types. */
	if (omr_spirv_word(function, 3) & SpvFunctionControlDontInlineMask)
		return omr_fail(err, OMR_ERR_UNSUPPORTED,
				"kernel %.500s was built with -O0; " OMR_SPIRV_REBUILD,
				kernel->info.name);
	return read_environment(module, &kernel->info, err) && read_parameters(module, kernel, err);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct omr_spirv_kernel *)a)->info.name,
		      ((const struct omr_spirv_kernel *)b)->info.name);
}

static bool read_kernels(struct omr_spirv_image *image, struct omr_error *err)
{
	struct trait_graph graph = {
		.module = &image->module,
		.functions = calloc(image->module.bound, sizeof(*graph.functions)),
	};
	bool ok = graph.functions ? find_traits(&graph, err) : omr_fail_memory(err);

	OMR_SPIRV_FOREACH(instruction, &image->module) {
		struct omr_spirv_kernel kernel;

		if (ok && instruction.opcode == SpvOpEntryPoint)
			ok = read_kernel(&graph, instruction, &kernel, err) &&
			     omr_array_push(&image->kernels, kernel, err);
	}
	omr_array_sort(&image->kernels, by_name);
	free(graph.changed.at);
	free(graph.calls.at);
	free(graph.functions);
	return ok;
}

static bool has_opcode(const struct omr_spirv_module *module, SpvOp opcode)
{
	OMR_SPIRV_FOREACH(instruction, module)
		if (instruction.opcode == opcode)
			return true;
	return false;
}

static bool check_calls_are_direct(const struct omr_spirv_module *module, struct omr_error *err)
{
	return !has_opcode(module, SpvOpFunctionPointerCallINTEL) ||
	       omr_fail(
		       err, OMR_ERR_UNSUPPORTED,
		       "the device code calls through pointers, which OpenCL cannot; do without function pointers and virtual functions");
}

static bool check_no_constructors(const struct omr_spirv_module *module, struct omr_error *err)
{
	static const char prefix[] = "_GLOBAL__";

	for (size_t i = 0; i < module->names.count; i++)
		if (strncmp(module->names.at[i].name, prefix, strlen(prefix)) == 0)
			return omr_fail(
				err, OMR_ERR_UNSUPPORTED,
				"a SPIR-V device cannot run the constructors of `declare target` objects; give them constant values, or set them with `target update`");
	return true;
}

/* Checks that each file was built with spirv.cfg. Each leaves an OpSource, and its own marker. */
static bool check_flags_of_each_file(const struct omr_spirv_module *module, struct omr_error *err)
{
	size_t files = 0, marked = 0;

	OMR_SPIRV_FOREACH(instruction, module)
		files += instruction.opcode == SpvOpSource;
	for (size_t i = 0; i < module->names.count; i++)
		marked += strcmp(module->names.at[i].name, OMR_SPIRV_FLAGS_MARKER) == 0;
	return marked >= omr_max(files, 1) ||
	       omr_fail(
		       err, OMR_ERR_UNSUPPORTED,
		       "%zu of the image's %zu files lacked the flags in --config, without which clang 22 makes wrong code; " OMR_SPIRV_REBUILD,
		       files - marked, files);
}

bool omr_spirv_image_read(const void *bytes, size_t size, struct omr_spirv_image *out,
			  struct omr_error *err)
{
	struct omr_spirv_image image = {0};

	if (!omr_spirv_module_read(bytes, size, &image.module, err))
		return false;
	if (!check_calls_are_direct(&image.module, err) || !omr_spirv_link(&image.module, err) ||
	    !check_no_constructors(&image.module, err) || !read_kernels(&image, err) ||
	    !check_flags_of_each_file(&image.module, err)) {
		omr_spirv_image_free(&image);
		return false;
	}
	*out = image;
	return true;
}

void omr_spirv_image_free(struct omr_spirv_image *image)
{
	free(image->kernels.at);
	omr_spirv_module_free(&image->module);
}

const struct omr_spirv_kernel *omr_spirv_image_kernel(const struct omr_spirv_image *image,
						      const char *name)
{
	const struct omr_spirv_kernel wanted = {.info.name = (char *)name};

	return omr_array_search(&image->kernels, &wanted, by_name);
}
