#include "client/cli/inspect_images.h"

#include <stdlib.h>
#include <string.h>

#include "core/image/gpu.h"
#include "core/os/file.h"
#include "core/util/json.h"
#include "core/util/text.h"
#ifdef OMR_READS_SPIRV
#include "core/image/spirv/image.h"
#endif

/* Returns `text` as a JSON string with its control characters escaped, since the table prints it.
 */
static json_t *printable(const char *text)
{
	size_t length = strlen(text), size = 4 * length + 1;
	char *escaped = malloc(size);
	json_t *string;

	if (!escaped)
		return NULL;
	omr_text_escape(escaped, size, text, length);
	string = omr_json_text(escaped);
	free(escaped);
	return string;
}

static json_t *number_if(bool known, uint32_t value)
{
	return known ? json_integer(value) : json_null();
}

static json_t *describe_kernel(const struct omr_kernel_info *kernel, enum omr_image_kind kind)
{
	uint32_t parameters = kernel->parameter_size / sizeof(uint64_t);
	bool compiled = kind != OMR_IMAGE_SPIRV;

	/* clang-format off */
	return json_pack("{so ss sI so so so so so sb sb so}",
			 "name", printable(kernel->name),
			 "mode", omr_kernel_mode_name(kernel->mode),
			 "arguments", (json_int_t)(parameters ? parameters - 1 : 0),
			 "max_threads", number_if(kernel->max_threads, kernel->max_threads),
			 "registers", number_if(compiled, kernel->registers),
			 "spills", number_if(kind == OMR_IMAGE_AMD, kernel->spills),
			 "shared_memory", number_if(compiled, kernel->shared_memory),
			 "scratch", number_if(compiled, kernel->scratch),
			 "dynamic_stack", kernel->dynamic_stack,
			 "may_print", kernel->may_print,
			 "uses_rpc", kind == OMR_IMAGE_NVIDIA ? json_boolean(kernel->uses_rpc)
							      : json_null());
	/* clang-format on */
}

static bool list_gpu_kernels(const struct omr_image_identity *target, json_t *kernels,
			     struct omr_gpu_image *image, struct omr_error *err)
{
	if (!omr_gpu_image_read(target->code, target->size, image, err))
		return false;
	for (size_t i = 0; i < image->kernels.count; i++)
		json_array_append_new(kernels, describe_kernel(&image->kernels.at[i], image->kind));
	return true;
}

static bool list_spirv_kernels(const struct omr_image_identity *target, json_t *kernels,
			       struct omr_error *err)
{
#ifdef OMR_READS_SPIRV
	struct omr_spirv_image image;

	if (!omr_spirv_image_read(target->code, target->size, &image, err))
		return false;
	for (size_t i = 0; i < image.kernels.count; i++)
		json_array_append_new(kernels,
				      describe_kernel(&image.kernels.at[i].info, target->kind));
	omr_spirv_image_free(&image);
	return true;
#else
	(void)target, (void)kernels;
	return omr_fail(
		err, OMR_ERR_UNSUPPORTED,
		"this omp-remote cannot read SPIR-V; build it again with spirv-headers installed");
#endif
}

/* A CPU image records nothing about its kernels but their names. */
static bool list_cpu_kernels(const struct omr_image_identity *target, json_t *kernels,
			     struct omr_error *err)
{
	static const char prefix[] = "__omp_offloading_";
	struct omr_elf_section table;
	struct omr_elf_symbol symbol;
	Elf *elf;

	if (!omr_elf_open(target->code, target->size, &elf, err))
		return false;
	if (omr_elf_section_of_type(elf, SHT_DYNSYM, &table))
		for (size_t i = 1; omr_elf_symbol_at(elf, &table, i, &symbol); i++)
			if (GELF_ST_TYPE(symbol.entry.st_info) == STT_FUNC &&
			    strncmp(symbol.name, prefix, strlen(prefix)) == 0)
				json_array_append_new(
					kernels, json_pack("{so}", "name", printable(symbol.name)));
	elf_end(elf);
	return true;
}

/* Fills in `gpu` only for an NVIDIA or AMD image. */
static bool list_kernels(const struct omr_image_identity *target, json_t *kernels,
			 struct omr_gpu_image *gpu, struct omr_error *err)
{
	switch (target->kind) {
	case OMR_IMAGE_NVIDIA:
	case OMR_IMAGE_AMD:
		return list_gpu_kernels(target, kernels, gpu, err);
	case OMR_IMAGE_X86_64:
		return list_cpu_kernels(target, kernels, err);
	case OMR_IMAGE_SPIRV:
		return list_spirv_kernels(target, kernels, err);
	case OMR_IMAGE_BITCODE:
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"it is not compiled for any device; build without -fopenmp-target-jit");
	default:
		return omr_fail(err, OMR_ERR_UNSUPPORTED,
				"it is not for any device that omp-remote knows");
	}
}

/* Lists the devices that run the image. Fails if some match, but all have too old a driver. */
static bool list_devices(const struct omr_image_identity *target, const struct omr_gpu_image *gpu,
			 const struct omr_device_list *devices, json_t *numbers,
			 struct omr_error *err)
{
	bool any_too_old = false;

	for (size_t i = 0; i < devices->count; i++) {
		const Omr__Device *device = devices->at[i].device;

		if (!omr_image_fit(target, device->architecture))
			continue;
		if (omr_gpu_image_check_driver(gpu, device->cuda_version, err))
			json_array_append_new(numbers, json_integer((json_int_t)i));
		else
			any_too_old = true;
	}
	return !any_too_old || json_array_size(numbers);
}

static json_t *describe_image(const struct omr_image_identity *target,
			      const struct omr_device_list *devices)
{
	json_t *kernels = json_array(), *runs_on = devices ? json_array() : NULL, *description;
	struct omr_gpu_image gpu = {0};
	struct omr_error problem;
	bool usable = list_kernels(target, kernels, &gpu, &problem) &&
		      (!devices || list_devices(target, &gpu, devices, runs_on, &problem));

	description = json_pack("{ss sI so? so? sb so}", "architecture", target->architecture,
				"size", (json_int_t)target->size, "problem",
				usable ? NULL : printable(problem.text), "runs_on", runs_on,
				"rpc_client", gpu.has_rpc_client, "kernels", kernels);
	omr_gpu_image_free(&gpu);
	return description;
}

/* The linker has put the images' wrappers one after the other, with padding between. */
static json_t *describe_images(const Elf_Data *section, const struct omr_device_list *devices)
{
	const char *at = section->d_buf, *end = at + section->d_size;
	json_t *images = json_array();
	struct omr_image_identity target;

	while ((at = memmem(at, (size_t)(end - at), OMR_WRAPPER_MAGIC,
			    strlen(OMR_WRAPPER_MAGIC)))) {
		omr_image_identify(at, (size_t)(end - at), &target);
		json_array_append_new(images, describe_image(&target, devices));
		at = (const char *)omr_max((uintptr_t)target.code + target.size, (uintptr_t)at + 1);
	}
	return images;
}

static bool inspect_bytes(const char *path, const char *bytes, size_t size,
			  const struct omr_device_list *devices, json_t **out,
			  struct omr_error *err)
{
	struct omr_elf_section section;
	bool found;
	Elf *elf;

	if (!omr_elf_open(bytes, size, &elf, err))
		return omr_fail(err, OMR_ERR_INVALID, "%s is not a 64-bit ELF program or library",
				path);
	found = omr_elf_section_named(elf, ".llvm.offloading", &section) && section.data;
	if (found)
		*out = describe_images(section.data, devices);
	elf_end(elf);
	return found ||
	       omr_fail(
		       err, OMR_ERR_INVALID,
		       "%s holds no offload image; build it with -fopenmp and the flags from `omp-remote cflags`, or inspect the library that has the target regions",
		       path);
}

bool omr_inspect_images(const char *path, const struct omr_device_list *devices, json_t **out,
			struct omr_error *err)
{
	const size_t largest_program = (size_t)4 << 30;
	char *bytes;
	size_t size;
	bool ok;

	if (!omr_file_read(path, largest_program, &bytes, &size, err))
		return false;
	if (!bytes)
		return omr_fail(err, OMR_ERR_INVALID, "there is no file %s", path);
	ok = inspect_bytes(path, bytes, size, devices, out, err);
	free(bytes);
	return ok;
}
