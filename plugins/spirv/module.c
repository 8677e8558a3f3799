/* Builds an image into an OpenCL program, and finds its kernels and variables. */
#include <stdlib.h>
#include <string.h>

#include "plugins/spirv/device.h"
#include "plugins/spirv/rewrite/rewrite.h"

/* Errors show this many bytes from the end of a build log, which says what went wrong. */
enum {
	LOG_SHOWN = 1200
};

static bool fail_undefined(const struct omr_symbol *symbol, struct omr_error *err)
{
	return omr_fail(err, OMR_ERR_INVALID,
			"the image does not define %.500s; " OMR_SPIRV_REBUILD, symbol->name);
}

/* Finds the symbols in the image, so that a missing one fails before the slow build. */
static bool find_symbols(struct omr_cl_module *module, const struct omr_symbol *symbols,
			 omr_spirv_words *variables, struct omr_error *err)
{
	for (size_t i = 0; i < module->symbol_count; i++) {
		const struct omr_symbol *symbol = &symbols[i];
		uint32_t id;

		switch (symbol->kind) {
		case OMR_SYMBOL_KERNEL:
			module->symbols[i].kernel.image = &module->image;
			module->symbols[i].kernel.source =
				omr_spirv_image_kernel(&module->image, symbol->name);
			if (!module->symbols[i].kernel.source)
				return fail_undefined(symbol, err);
			break;
		case OMR_SYMBOL_VARIABLE:
			id = omr_spirv_variable(&module->image.module, symbol->name);
			if (!id)
				return fail_undefined(symbol, err);
			if (!omr_array_push(variables, id, err))
				return false;
			break;
		case OMR_SYMBOL_VIRTUAL_TABLE:
			break;
		case OMR_SYMBOL_CONSTRUCTOR:
		case OMR_SYMBOL_DESTRUCTOR:
			return omr_fail(
				err, OMR_ERR_UNSUPPORTED,
				"a SPIR-V device cannot run the constructor or destructor %.500s; give `declare target` objects constant values, or set them with `target update`",
				symbol->name);
		case OMR_SYMBOL_INDIRECT_FUNCTION:
			return omr_fail(
				err, OMR_ERR_UNSUPPORTED,
				"OpenCL has no function pointers, so %.500s cannot be `indirect`; call it by name",
				symbol->name);
		}
	}
	return true;
}

static bool append_log(cl_program program, struct omr_error *err)
{
	size_t size = 0;
	char *log;

	omr_cl.GetProgramBuildInfo(program, omr_cl_device.id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
	log = calloc(size + 1, 1);
	if (!log)
		return false;
	omr_cl.GetProgramBuildInfo(program, omr_cl_device.id, CL_PROGRAM_BUILD_LOG, size, log,
				   NULL);
	for (size = strlen(log); size && log[size - 1] == '\n';)
		log[--size] = '\0';
	if (size > LOG_SHOWN)
		omr_error_append(err, "\nThe build log ends:\n%s", log + size - LOG_SHOWN);
	else
		omr_error_append(err, "\nThe build log:\n%s", size ? log : "(empty)");
	free(log);
	return false;
}

static bool build(struct omr_cl_module *module, const omr_spirv_words *variables,
		  struct omr_error *err)
{
	omr_spirv_words words;
	cl_int status;

	if (!omr_spirv_rewrite(&module->image.module, variables, &words, err))
		return false;
	module->program = omr_cl.CreateProgramWithIL(omr_cl_device.context, words.at,
						     words.count * sizeof(*words.at), &status);
	free(words.at);
	if (!omr_cl_check(status, "read the image", err))
		return false;
	status = omr_cl.BuildProgram(module->program, 1, &omr_cl_device.id, NULL, NULL, NULL);
	return omr_cl_check(status, "compile the image", err) || append_log(module->program, err);
}

static bool create_kernel(const struct omr_cl_module *module, const char *name, cl_kernel *kernel,
			  struct omr_error *err)
{
	cl_int status;

	*kernel = omr_cl.CreateKernel(module->program, name, &status);
	return omr_cl_check(status, "find a kernel", err);
}

static bool prepare_kernel(const struct omr_cl_module *module, struct omr_cl_kernel *kernel,
			   struct omr_error *err)
{
	size_t group;

	if (!create_kernel(module, kernel->source->info.name, &kernel->handle, err) ||
	    !omr_cl_check(omr_cl.GetKernelWorkGroupInfo(kernel->handle, omr_cl_device.id,
							CL_KERNEL_WORK_GROUP_SIZE, sizeof(group),
							&group, NULL),
			  "size a kernel's work-groups", err))
		return false;
	kernel->needs.max_threads = (uint32_t)omr_min(group, UINT32_MAX);
	return true;
}

static bool fetch_bounds(const struct omr_cl_module *module, uint64_t *bounds, size_t size,
			 struct omr_error *err)
{
	uint64_t list = 0;
	cl_kernel kernel;
	bool ok;

	if (!create_kernel(module, OMR_LOCATE_KERNEL, &kernel, err))
		return false;
	ok = omr_spirv_allocate(size, &list, err) && omr_spirv_pass_pointer(kernel, 0, list, err) &&
	     omr_spirv_run(kernel, 1, 1, NULL, err) &&
	     omr_spirv_memcpy(bounds, (void *)list, size, err);
	omr_spirv_release(list, size);
	omr_cl.ReleaseKernel(kernel);
	return ok;
}

static bool register_variable(const struct omr_cl_module *module, const struct omr_symbol *symbol,
			      const uint64_t bounds[2], struct omr_cl_variable *variable,
			      struct omr_error *err)
{
	if (!omr_backend_check_variable(symbol->name, symbol->size, bounds[1] - bounds[0], err))
		return false;
	variable->range = (struct omr_range){.begin = bounds[0], .end = bounds[1]};
	/* Each file that defines a weak variable lists it. */
	if (bounds[0] < bounds[1] && omr_ranges_insert(&omr_cl_device.variables, &variable->range))
		variable->module = module;
	return true;
}

static bool locate_variables(struct omr_cl_module *module, const struct omr_symbol *symbols,
			     size_t count, struct omr_error *err)
{
	uint64_t(*bounds)[2] = calloc(count, sizeof(*bounds));
	bool ok;

	if (!bounds)
		return omr_fail_memory(err);
	ok = create_kernel(module, OMR_COPY_KERNEL, &module->copy, err) &&
	     fetch_bounds(module, *bounds, count * sizeof(*bounds), err);
	for (size_t i = 0, next = 0; ok && i < module->symbol_count; i++)
		if (symbols[i].kind == OMR_SYMBOL_VARIABLE)
			ok = register_variable(module, &symbols[i], bounds[next++],
					       &module->symbols[i].variable, err);
	free(bounds);
	return ok;
}

static bool prepare(struct omr_cl_module *module, const struct omr_symbol *symbols,
		    struct omr_error *err)
{
	omr_spirv_words variables = {0};
	bool ok = find_symbols(module, symbols, &variables, err) &&
		  build(module, &variables, err) &&
		  (!variables.count || locate_variables(module, symbols, variables.count, err));

	free(variables.at);
	for (size_t i = 0; ok && i < module->symbol_count; i++)
		if (module->symbols[i].kernel.source)
			ok = prepare_kernel(module, &module->symbols[i].kernel, err);
	return ok;
}

bool omr_spirv_load(struct omr_backend_image *image, struct omr_error *err)
{
	struct omr_cl_module *module =
		calloc(1, sizeof(*module) + image->symbol_count * sizeof(*module->symbols));
	struct omr_symbol *symbols = image->symbols;

	if (!module)
		return omr_fail_memory(err);
	module->symbol_count = image->symbol_count;
	if (!omr_spirv_image_read(image->bytes, image->size, &module->image, err) ||
	    !prepare(module, symbols, err)) {
		omr_spirv_unload((struct omr_module *)module, err);
		return false;
	}

	for (size_t i = 0; i < image->symbol_count; i++) {
		struct omr_cl_kernel *kernel = &module->symbols[i].kernel;

		symbols[i].address = module->symbols[i].variable.range.begin;
		symbols[i].kernel = kernel->source ? (struct omr_kernel *)kernel : NULL;
		symbols[i].printing_call =
			kernel->source && kernel->source->info.may_print ? "printf" : NULL;
	}
	image->module = (struct omr_module *)module;
	return true;
}

bool omr_spirv_unload(struct omr_module *loaded, struct omr_error *err)
{
	struct omr_cl_module *module = (struct omr_cl_module *)loaded;

	(void)err;
	for (size_t i = 0; i < module->symbol_count; i++) {
		if (module->symbols[i].kernel.handle)
			omr_cl.ReleaseKernel(module->symbols[i].kernel.handle);
		if (module->symbols[i].variable.module)
			omr_ranges_remove(&omr_cl_device.variables,
					  &module->symbols[i].variable.range);
	}
	if (module->copy)
		omr_cl.ReleaseKernel(module->copy);
	if (module->program)
		omr_cl.ReleaseProgram(module->program);
	omr_spirv_image_free(&module->image);
	free(module);
	return true;
}
