#include "client/cli/inspect_images.h"

#include <stdlib.h>
#include <string.h>

#include "core/os/file.h"
#include "core/util/json.h"
#include "core/util/text.h"
#ifdef OMR_READS_SPIRV
#include "core/image/spirv/image.h"
#endif

/* Sets `*copy` to the text, with control characters and what is not UTF-8 spelt as \xNN. */
static bool copy_printable(char **copy, const char *text, struct omr_error *err)
{
	size_t length = strlen(text), size = 4 * length + 1;
	char *escaped = malloc(size);
	json_t *valid;

	if (!escaped)
		return omr_fail_memory(err);
	omr_text_escape(escaped, size, text, length);
	valid = omr_json_text(escaped);
	*copy = valid ? strdup(json_string_value(valid)) : NULL;
	json_decref(valid);
	free(escaped);
	return *copy || omr_fail_memory(err);
}

static bool add_kernel(struct omr_inspected_image *image, struct omr_kernel_info kernel,
		       struct omr_error *err)
{
	if (!omr_array_reserve(&image->kernels, 1, err) ||
	    !copy_printable(&kernel.name, kernel.name, err))
		return false;
	image->kernels.at[image->kernels.count++] = kernel;
	return true;
}

static bool list_gpu_kernels(const struct omr_image_identity *target,
			     struct omr_inspected_image *image, struct omr_gpu_image *gpu,
			     struct omr_error *err)
{
	bool ok = omr_gpu_image_read(target->code, target->size, gpu, err);

	image->has_rpc_client = gpu->has_rpc_client;
	for (size_t i = 0; ok && i < gpu->kernels.count; i++)
		ok = add_kernel(image, gpu->kernels.at[i], err);
	return ok;
}

static bool list_spirv_kernels(const struct omr_image_identity *target,
			       struct omr_inspected_image *image, struct omr_error *err)
{
#ifdef OMR_READS_SPIRV
	struct omr_spirv_image spirv;
	bool ok = true;

	if (!omr_spirv_image_read(target->code, target->size, &spirv, err))
		return false;
	for (size_t i = 0; ok && i < spirv.kernels.count; i++)
		ok = add_kernel(image, spirv.kernels.at[i].info, err);
	omr_spirv_image_free(&spirv);
	return ok;
#else
	(void)target, (void)image;
	return omr_fail(
		err, OMR_ERR_UNSUPPORTED,
		"this omp-remote cannot read SPIR-V; build it again with spirv-headers installed");
#endif
}

static bool list_cpu_kernels(const struct omr_image_identity *target,
			     struct omr_inspected_image *image, struct omr_error *err)
{
	static const char prefix[] = "__omp_offloading_";
	struct omr_elf_section table;
	struct omr_elf_symbol symbol;
	bool ok;
	Elf *elf;

	if (!omr_elf_open(target->code, target->size, &elf, err))
		return false;
	ok = omr_elf_check_clang_version(omr_elf_clang_version(elf), err);
	if (omr_elf_section_of_type(elf, SHT_DYNSYM, &table))
		for (size_t i = 1; ok && omr_elf_symbol_at(elf, &table, i, &symbol); i++)
			if (GELF_ST_TYPE(symbol.entry.st_info) == STT_FUNC &&
			    strncmp(symbol.name, prefix, strlen(prefix)) == 0)
				ok = add_kernel(
					image,
					(struct omr_kernel_info){.name = (char *)symbol.name}, err);
	elf_end(elf);
	return ok;
}

/* Fills in `gpu` only for an NVIDIA or AMD image. */
static bool list_kernels(const struct omr_image_identity *target, struct omr_inspected_image *image,
			 struct omr_gpu_image *gpu, struct omr_error *err)
{
	switch (target->kind) {
	case OMR_IMAGE_NVIDIA:
	case OMR_IMAGE_AMD:
		return list_gpu_kernels(target, image, gpu, err);
	case OMR_IMAGE_X86_64:
		return list_cpu_kernels(target, image, err);
	case OMR_IMAGE_SPIRV:
		return list_spirv_kernels(target, image, err);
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
			 const struct omr_device_list *devices, uint64_t *runs_on,
			 struct omr_error *err)
{
	bool any_too_old = false;

	for (size_t i = 0; i < devices->count; i++) {
		const Omr__Device *device = devices->at[i].device;

		if (!omr_image_fit(target, device->architecture))
			continue;
		if (omr_gpu_image_check_driver(gpu, device->cuda_version, err))
			*runs_on |= UINT64_C(1) << i;
		else
			any_too_old = true;
	}
	return !any_too_old || *runs_on;
}

static bool add_image(const struct omr_image_identity *target,
		      const struct omr_device_list *devices, omr_inspected_images *images,
		      struct omr_error *err)
{
	struct omr_inspected_image image = {target->kind, .size = target->size};
	struct omr_gpu_image gpu = {0};
	struct omr_error problem;
	bool usable, ok;

	if (!omr_array_reserve(images, 1, err))
		return false;
	usable = list_kernels(target, &image, &gpu, &problem) &&
		 list_devices(target, &gpu, devices, &image.runs_on, &problem);
	ok = copy_printable(&image.architecture, target->architecture, err) &&
	     (usable || copy_printable(&image.problem, problem.text, err));
	omr_gpu_image_free(&gpu);
	images->at[images->count++] = image;
	return ok;
}

/* The linker has put the images' wrappers one after the other, with padding between. */
static bool add_images(const Elf_Data *section, const struct omr_device_list *devices,
		       omr_inspected_images *images, struct omr_error *err)
{
	const char *at = section->d_buf, *end = at + section->d_size;
	struct omr_image_identity target;

	while ((at = memmem(at, (size_t)(end - at), OMR_WRAPPER_MAGIC,
			    strlen(OMR_WRAPPER_MAGIC)))) {
		omr_image_identify(at, (size_t)(end - at), &target);
		if (!add_image(&target, devices, images, err))
			return false;
		at = (const char *)omr_max((uintptr_t)target.code + target.size, (uintptr_t)at + 1);
	}
	return true;
}

bool omr_inspect_images(const char *path, const struct omr_device_list *devices,
			omr_inspected_images *images, struct omr_error *err)
{
	const size_t largest_program = (size_t)4 << 30;
	struct omr_elf_section section;
	Elf *elf = NULL;
	bool ok = false;
	char *bytes;
	size_t size;

	if (!omr_file_read(path, largest_program, &bytes, &size, err))
		return false;
	if (!bytes)
		omr_error_set(err, OMR_ERR_INVALID, "there is no file %s", path);
	else if (!omr_elf_open(bytes, size, &elf, NULL))
		omr_error_set(err, OMR_ERR_INVALID, "%s is not a 64-bit ELF program or library",
			      path);
	else if (!omr_elf_section_named(elf, ".llvm.offloading", &section) || !section.data)
		omr_error_set(
			err, OMR_ERR_INVALID,
			"%s holds no offload image; build it with -fopenmp and the flags from `omp-remote cflags` or `fflags`, or inspect the library that has the target regions",
			path);
	else
		ok = add_images(section.data, devices, images, err);
	elf_end(elf);
	free(bytes);
	return ok;
}

void omr_inspected_images_free(omr_inspected_images *images)
{
	for (size_t i = 0; i < images->count; i++) {
		struct omr_inspected_image *image = &images->at[i];

		while (image->kernels.count)
			free(image->kernels.at[--image->kernels.count].name);
		free(image->kernels.at);
		free(image->architecture);
		free(image->problem);
	}
	free(images->at);
}
