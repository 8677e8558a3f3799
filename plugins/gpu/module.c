/* Loads and unloads an image, and finds the program's symbols in it. */
#include "plugins/gpu/module.h"

#include <stdlib.h>

#include "plugins/gpu/pool.h"
#include "plugins/gpu/queue.h"
#include "plugins/gpu/staging.h"

struct omr_gpu_modules omr_gpu_modules;

bool omr_module_find_kernel(struct omr_gpu_module *module, const char *name,
			    struct omr_gpu_function **out, struct omr_error *err)
{
	const struct omr_kernel_info *info = omr_gpu_image_kernel(&module->image, name);
	struct omr_gpu_function function = {.image = &module->image, .info = info};

	if (!info)
		return omr_fail(err, OMR_ERR_INVALID,
				"the image has no kernel %s; rebuild the program", name);
	if (!omr_driver_find_function(module->handle, &function, err))
		return false;
	*out = &module->kernels[info - module->image.kernels.at];
	**out = function;
	return true;
}

static bool find_variable(struct omr_gpu_module *module, const char *name, uint64_t size,
			  uint64_t *address, struct omr_error *err)
{
	uint64_t actual;

	if (!omr_driver_find_variable(module->handle, name, address, &actual, err)) {
		omr_error_prepend(err, "cannot find the variable %s in the image: ", name);
		return false;
	}
	return omr_backend_check_variable(name, size, actual, err);
}

bool omr_module_read_word(struct omr_gpu_module *module, const char *name, uint64_t *word,
			  struct omr_error *err)
{
	uint64_t address;

	return find_variable(module, name, sizeof(*word), &address, err) &&
	       omr_staging_read(word, address, sizeof(*word), 0, err);
}

bool omr_module_set_variable(struct omr_gpu_module *module, const char *name, const void *value,
			     size_t size, struct omr_error *err)
{
	struct omr_elf_symbol symbol;
	uint64_t address;

	return !omr_elf_symbol_named(module->image.elf, name, &symbol) ||
	       (find_variable(module, name, size, &address, err) &&
		omr_staging_write(address, value, size, err));
}

bool omr_module_allocate(struct omr_gpu_module *module, const void *content, uint64_t size,
			 uint64_t *address, struct omr_error *err)
{
	if (!omr_array_reserve(&module->allocations, 1, err) ||
	    !omr_pool_allocate(size, address, err))
		return false;
	module->allocations.at[module->allocations.count++] =
		(struct omr_span){*address, .size = size};
	return !content || omr_staging_write(*address, content, size, err);
}

static bool resolve(struct omr_gpu_module *module, struct omr_symbol *symbol, struct omr_error *err)
{
	struct omr_gpu_function *kernel;
	struct omr_elf_symbol table;

	if (symbol->kind == OMR_SYMBOL_VARIABLE)
		return find_variable(module, symbol->name, symbol->size, &symbol->address, err);
	if (symbol->kind == OMR_SYMBOL_INDIRECT_FUNCTION)
		return omr_module_read_word(module, symbol->name, &symbol->address, err);
	if (symbol->kind == OMR_SYMBOL_VIRTUAL_TABLE)
		return !omr_elf_symbol_named(module->image.elf, symbol->name, &table) ||
		       omr_module_read_word(module, symbol->name, &symbol->address, err);
	if (!omr_module_find_kernel(module, symbol->name, &kernel, err))
		return false;
	symbol->kernel = (struct omr_kernel *)kernel;
	symbol->printing_call = kernel->info->may_print ? "printf" : NULL;
	return true;
}

static bool check_architecture(const void *image, size_t size, struct omr_error *err)
{
	const char *architecture = omr_gpu.properties.info.architecture;
	struct omr_image_identity target;
	char flag[128];

	omr_image_identify(image, size, &target);
	if (omr_image_fit(&target, architecture))
		return true;
	omr_image_build_flag(architecture, flag, sizeof(flag));
	return omr_fail(err, OMR_ERR_UNSUPPORTED,
			"the image is for %s, but the device is %s; build the program with %s",
			target.architecture, architecture, flag);
}

/* Warns once of LLVM's RPC client. AMD's images do not show which kernels, if any, use it. */
static void warn_of_rpc(const struct omr_gpu_image *image)
{
	static bool warned;

	if (image->kind != OMR_IMAGE_AMD || !image->has_rpc_client || warned)
		return;
	omr_gpu.settings->log(OMR_LOG_NOTICE,
			      "The program has LLVM's RPC client, which omp-remote does not serve. "
			      "A kernel that uses it will fault or hang; " OMR_RPC_REMEDY);
	warned = true;
}

static bool load_into_driver(struct omr_gpu_module *module, struct omr_error *err)
{
	if (!omr_gpu_image_check_driver(&module->image, omr_gpu.properties.info.cuda_version, err))
		return false;
	warn_of_rpc(&module->image);
	/* One more than needed, because an image may hold only variables. */
	module->kernels = calloc(module->image.kernels.count + 1, sizeof(*module->kernels));
	if (!module->kernels)
		return omr_fail_memory(err);
	/* The new variables may lie where an unloaded image had its own. */
	omr_staging_invalidate();
	while (!omr_driver_load(&module->image, &module->handle, err))
		if (!omr_pool_reclaim(err))
			return false;
	return true;
}

static void free_module(struct omr_gpu_module *module)
{
	omr_queue_drain(NULL); /* the queue keeps a fault for the next call */
	if (module->handle)
		omr_driver_unload(module->handle);
	for (size_t i = 0; i < module->allocations.count; i++)
		omr_pool_release(module->allocations.at[i].address);
	free(module->allocations.at);
	free(module->kernels);
	omr_gpu_image_free(&module->image);
	free(module);
}

bool omr_gpu_load(struct omr_backend_image *image, struct omr_error *err)
{
	struct omr_gpu_module *module;
	bool ok;

	if (!check_architecture(image->bytes, image->size, err))
		return false;
	module = calloc(1, sizeof(*module));
	if (!module)
		return omr_fail_memory(err);

	ok = omr_gpu_image_read(image->bytes, image->size, &module->image, err) &&
	     load_into_driver(module, err);
	for (size_t i = 0; ok && i < image->symbol_count; i++)
		ok = resolve(module, &image->symbols[i], err);
	if (!ok || !omr_module_init(module, image->symbols, image->symbol_count, err)) {
		if (!omr_queue_is_lost())
			omr_queue_fail(err);
		free_module(module);
		return false;
	}
	LIST_INSERT_HEAD(&omr_gpu_modules, module, link);
	image->module = (struct omr_module *)module;
	image->has_destructors = omr_module_has_destructors(module);
	return true;
}

bool omr_gpu_unload(struct omr_module *loaded, struct omr_error *err)
{
	struct omr_gpu_module *module = (struct omr_gpu_module *)loaded;
	bool ok = omr_queue_drain(err) && omr_module_fini(module, err);

	LIST_REMOVE(module, link);
	free_module(module);
	return ok;
}
