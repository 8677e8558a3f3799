/* Loads and unloads an image, and finds the program's symbols in it. */
#include "plugins/gpu/module.h"

#include <inttypes.h>
#include <stdlib.h>

bool omr_module_find_kernel(struct omr_gpu_module *module, const char *name,
			    struct omr_gpu_function **out, struct omr_error *err)
{
	const struct omr_kernel_info *info = omr_gpu_image_kernel(&module->image, name);
	struct omr_gpu_function function = {.image = &module->image, .info = info};

	if (!info)
		return omr_fail(err, OMR_ERR_INVALID,
				"the image has no kernel %s; rebuild the program", name);
	if (!omr_driver_find_function(module->dev->driver, module->handle, &function, err))
		return false;
	*out = &module->kernels[info - module->image.kernels.at];
	**out = function;
	return true;
}

static bool find_variable(struct omr_gpu_module *module, const char *name, uint64_t size,
			  uint64_t *address, struct omr_error *err)
{
	uint64_t actual;

	if (!omr_driver_find_variable(module->dev->driver, module->handle, name, address, &actual,
				      err)) {
		omr_error_prepend(err, "cannot find the variable %s in the image: ", name);
		return false;
	}
	if (actual < size)
		return omr_fail(err, OMR_ERR_INVALID,
				"the variable %s has %" PRIu64 " bytes on the host but %" PRIu64
				" on the device; give it a type of one size on both",
				name, size, actual);
	return true;
}

bool omr_module_read_word(struct omr_gpu_module *module, const char *name, uint64_t *word,
			  struct omr_error *err)
{
	uint64_t address;

	return find_variable(module, name, sizeof(*word), &address, err) &&
	       omr_staging_read(&module->dev->staging, word, address, sizeof(*word), 0, err);
}

bool omr_module_set_variable(struct omr_gpu_module *module, const char *name, const void *value,
			     size_t size, struct omr_error *err)
{
	struct omr_elf_symbol symbol;
	uint64_t address;

	return !omr_elf_symbol_named(module->image.elf, name, &symbol) ||
	       (find_variable(module, name, size, &address, err) &&
		omr_staging_write(&module->dev->staging, address, value, size, err));
}

bool omr_module_allocate(struct omr_gpu_module *module, const void *content, uint64_t size,
			 uint64_t *address, struct omr_error *err)
{
	if (!omr_array_reserve(&module->allocations, 1, err) ||
	    !omr_pool_allocate(&module->dev->pool, size, address, err))
		return false;
	module->allocations.at[module->allocations.count++] = *address;
	return !content || omr_staging_write(&module->dev->staging, *address, content, size, err);
}

static bool resolve(struct omr_gpu_module *module, struct omr_symbol *symbol, struct omr_error *err)
{
	struct omr_gpu_function *kernel;

	if (symbol->kind == OMR_SYMBOL_VARIABLE)
		return find_variable(module, symbol->name, symbol->size, &symbol->address, err);
	if (symbol->kind == OMR_SYMBOL_INDIRECT_FUNCTION)
		return omr_module_read_word(module, symbol->name, &symbol->address, err);
	if (!omr_module_find_kernel(module, symbol->name, &kernel, err))
		return false;
	symbol->kernel = (struct omr_kernel *)kernel;
	symbol->may_print = kernel->info->may_print;
	return true;
}

static bool check_architecture(const struct omr_gpu_device *dev, const void *image, size_t size,
			       struct omr_error *err)
{
	const char *architecture = dev->properties.info.architecture;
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
static void warn_of_rpc(struct omr_gpu_device *dev, const struct omr_gpu_image *image)
{
	if (image->kind != OMR_IMAGE_AMD || !image->has_rpc_client || dev->warned_of_rpc)
		return;
	dev->settings->log(OMR_LOG_NOTICE,
			   "The program has LLVM's RPC client, which omp-remote does not serve. "
			   "A kernel that uses it will fault or hang; " OMR_RPC_REMEDY);
	dev->warned_of_rpc = true;
}

static bool load_into_driver(struct omr_gpu_module *module, struct omr_error *err)
{
	struct omr_gpu_device *dev = module->dev;

	if (!omr_gpu_image_check_driver(&module->image, dev->properties.info.cuda_version, err))
		return false;
	warn_of_rpc(dev, &module->image);
	/* One more than needed, because an image may hold only variables. */
	module->kernels = calloc(module->image.kernels.count + 1, sizeof(*module->kernels));
	if (!module->kernels)
		return omr_fail_memory(err);
	/* The new variables may lie where an unloaded image had its own. */
	omr_staging_invalidate(&dev->staging);
	while (!omr_driver_load(dev->driver, &module->image, &module->handle, err))
		if (!omr_pool_reclaim(&dev->pool, err))
			return false;
	return true;
}

static void free_module(struct omr_gpu_module *module)
{
	struct omr_gpu_device *dev = module->dev;
	struct omr_error fault; /* the queue keeps it for the next call */

	omr_queue_drain(&dev->queue, &fault);
	if (module->handle)
		omr_driver_unload(dev->driver, module->handle);
	for (size_t i = 0; i < module->allocations.count; i++)
		omr_pool_release(&dev->pool, module->allocations.at[i]);
	free(module->allocations.at);
	free(module->kernels);
	omr_gpu_image_free(&module->image);
	free(module);
}

bool omr_gpu_load(struct omr_device *handle, const void *image, size_t size,
		  struct omr_symbol *symbols, size_t symbol_count, struct omr_module **out,
		  struct omr_error *err)
{
	struct omr_gpu_device *dev = omr_gpu_device_of(handle);
	struct omr_gpu_module *module;
	bool ok;

	if (!check_architecture(dev, image, size, err))
		return false;
	module = calloc(1, sizeof(*module));
	if (!module)
		return omr_fail_memory(err);
	module->dev = dev;

	ok = omr_gpu_image_read(image, size, &module->image, err) && load_into_driver(module, err);
	for (size_t i = 0; ok && i < symbol_count; i++)
		ok = resolve(module, &symbols[i], err);
	if (!ok || !omr_module_init(module, symbols, symbol_count, err)) {
		if (!dev->queue.lost)
			omr_queue_fail(&dev->queue, err);
		free_module(module);
		return false;
	}
	*out = (struct omr_module *)module;
	return true;
}

bool omr_gpu_unload(struct omr_device *handle, struct omr_module *loaded, struct omr_error *err)
{
	struct omr_gpu_module *module = (struct omr_gpu_module *)loaded;
	bool ok = omr_queue_drain(&omr_gpu_device_of(handle)->queue, err) &&
		  omr_module_fini(module, err);

	free_module(module);
	return ok;
}
