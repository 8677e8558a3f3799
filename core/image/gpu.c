#include "core/image/gpu.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "core/image/device_rtl_abi.h"
#include "core/image/gpu_internal.h"
#include "core/util/clang_versions.h"

#define REMEDY "build the program with " OMR_CLANG_RANGE(18, OMR_NEWEST_CLANG)

const char *omr_kernel_mode_name(enum omr_kernel_mode mode)
{
	switch (mode) {
	case OMR_MODE_BARE:
		return "BARE";
	case OMR_MODE_GENERIC:
		return "Generic";
	case OMR_MODE_SPMD:
		return "SPMD";
	case OMR_MODE_GENERIC_SPMD:
		return "Generic-SPMD";
	case OMR_MODE_NO_LOOP:
		return "SPMD-No-Loop";
	}
	return NULL;
}

bool omr_gpu_image_add(struct omr_gpu_image *image, const char *name, size_t length,
		       struct omr_kernel_info **out, struct omr_error *err)
{
	struct omr_kernel_info kernel = {0};

	if (!omr_array_reserve(&image->kernels, 1, err))
		return false;
	kernel.name = strndup(name, length);
	if (!kernel.name)
		return omr_fail_memory(err);
	*out = &image->kernels.at[image->kernels.count++];
	**out = kernel;
	return true;
}

/* Returns the kernel whose name is the first `length` bytes of `name`, or NULL. */
static struct omr_kernel_info *find_kernel(const struct omr_gpu_image *image, const char *name,
					   size_t length)
{
	size_t low = 0, high = image->kernels.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		struct omr_kernel_info *kernel = &image->kernels.at[middle];
		int order = strncmp(kernel->name, name, length);

		if (order == 0 && kernel->name[length] == '\0')
			return kernel;
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

const struct omr_kernel_info *omr_gpu_image_kernel(const struct omr_gpu_image *image,
						   const char *name)
{
	return find_kernel(image, name, strlen(name));
}

/* Returns the kernel whose name followed by `suffix` is `symbol`, or NULL. */
static struct omr_kernel_info *kernel_of(const struct omr_gpu_image *image, const char *symbol,
					 const char *suffix)
{
	size_t length = strlen(symbol), tail = strlen(suffix);

	if (length < tail || strcmp(symbol + length - tail, suffix) != 0)
		return NULL;
	return find_kernel(image, symbol, length - tail);
}

/* Up to LLVM 19 the exported symbol is only a pointer, so this also matches libc's own object. */
bool omr_is_rpc_client(const char *symbol)
{
	return strcmp(symbol, "__llvm_rpc_client") == 0 ||
	       strcmp(symbol, "__llvm_libc_rpc_client") == 0 ||
	       fnmatch("_ZN*__llvm_libc*3rpc6clientE", symbol, 0) == 0;
}

bool omr_gpu_image_check_driver(const struct omr_gpu_image *image, uint32_t cuda_version,
				struct omr_error *err)
{
	uint32_t needed = image->cuda_version / 1000, present = cuda_version / 1000;

	/* A cubin runs on every driver of its major version. */
	return needed <= present ||
	       omr_fail(
		       err, OMR_ERR_UNSUPPORTED,
		       "the cubin was built with CUDA %u.%u, but the node's driver is for CUDA "
		       "%u.%u; build with a toolkit of CUDA %u (--cuda-path), or upgrade the driver",
		       needed, image->cuda_version % 1000 / 10, present, cuda_version % 1000 / 10,
		       present);
}

static bool check_layout(const struct omr_elf_symbol *symbol, size_t known, struct omr_error *err)
{
	if (symbol->entry.st_size == known)
		return true;
	return omr_fail(err, OMR_ERR_UNSUPPORTED,
			"the image's device runtime is too %s: %s has %lu bytes, not %zu; " REMEDY,
			symbol->entry.st_size < known ? "old" : "new", symbol->name,
			symbol->entry.st_size, known);
}

static bool read_environment(Elf *elf, const struct omr_elf_symbol *symbol,
			     struct omr_kernel_info *kernel, struct omr_error *err)
{
	const void *bytes = omr_elf_symbol_bytes(elf, symbol);
	bool is_from_23 = symbol->entry.st_size == OMR_KERNEL_ENVIRONMENT_SIZE_FROM_23;
	struct omr_kernel_environment environment;

	if (!is_from_23 && !check_layout(symbol, sizeof(environment), err))
		return false;
	if (!bytes)
		return omr_fail_damaged(err, "kernel environments");
	memcpy(&environment, bytes, symbol->entry.st_size);

	kernel->mode = environment.mode;
	if (!omr_kernel_mode_name(kernel->mode))
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"the image's device runtime is too new: %s has the unknown mode %u; " REMEDY,
			kernel->name, environment.mode);
	if (environment.min_threads > 0)
		kernel->min_threads = (uint32_t)environment.min_threads;
	if (environment.max_threads > 0 &&
	    (!kernel->max_threads || (uint32_t)environment.max_threads < kernel->max_threads))
		kernel->max_threads = (uint32_t)environment.max_threads;
	kernel->reduction_size = environment.reduction_size;
	kernel->reduction_count = is_from_23 ? 0 : environment.reduction_count;
	return true;
}

static bool read_exec_mode(Elf *elf, const struct omr_elf_symbol *symbol,
			   struct omr_kernel_info *kernel, struct omr_error *err)
{
	const uint8_t *mode = omr_elf_symbol_bytes(elf, symbol);

	if (!mode || !symbol->entry.st_size)
		return omr_fail_damaged(err, "kernel modes");
	kernel->exec_mode = *mode;
	return true;
}

/*
 * Fails unless the kernel's _exec_mode agrees with its environment. AMD's compiler has modes that
 * its environment calls SPMD, and launching those as SPMD would skip iterations.
 */
static bool check_exec_mode(const struct omr_kernel_info *kernel, struct omr_error *err)
{
	static const char *const amd_modes[] = {
		[6] = "no-loop", [7] = "big-jump-loop", [8] = "xteam-reduction"};
	unsigned mode = kernel->exec_mode;

	if (mode && kernel->mode == OMR_MODE_BARE)
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"the image's device runtime is too old: it is that of clang 17 or earlier; " REMEDY);
	if (mode <= OMR_MODE_GENERIC_SPMD || mode == kernel->mode)
		return true;
	if (mode < OMR_LENGTH(amd_modes) && amd_modes[mode])
		return omr_fail(err, OMR_ERR_UNSUPPORTED,
				"%.500s has amdclang's %s mode, which omp-remote cannot launch; "
				"build with -fno-openmp-target-%s",
				kernel->name, amd_modes[mode], amd_modes[mode]);
	return omr_fail(err, OMR_ERR_UNSUPPORTED,
			"%.500s has the unknown mode %u; if amdclang built it, add "
			"-fno-openmp-target-no-loop -fno-openmp-target-big-jump-loop "
			"-fno-openmp-target-xteam-reduction",
			kernel->name, mode);
}

/* Reads one symbol of the device runtime. These also show its age, as a cubin names no compiler. */
static bool read_runtime_symbol(struct omr_gpu_image *image, const struct omr_elf_symbol *symbol,
				struct omr_error *err)
{
	struct omr_kernel_info *kernel = kernel_of(image, symbol->name, "_kernel_environment");

	image->has_rpc_client |= omr_is_rpc_client(symbol->name);
	if (kernel)
		return read_environment(image->elf, symbol, kernel, err);
	if ((kernel = kernel_of(image, symbol->name, "_exec_mode")))
		return read_exec_mode(image->elf, symbol, kernel, err);
	if (strcmp(symbol->name, OMR_DEVICE_ENVIRONMENT) == 0)
		return check_layout(symbol, sizeof(struct omr_device_environment), err);
	return true;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct omr_kernel_info *)a)->name,
		      ((const struct omr_kernel_info *)b)->name);
}

static bool read_runtime(struct omr_gpu_image *image, struct omr_error *err)
{
	struct omr_elf_section table;
	struct omr_elf_symbol symbol;

	if (!omr_elf_check_clang_version(omr_elf_clang_version(image->elf), err))
		return false;
	if (!omr_elf_section_of_type(image->elf, SHT_SYMTAB, &table) &&
	    !omr_elf_section_of_type(image->elf, SHT_DYNSYM, &table))
		return omr_fail_damaged(err, "symbols");

	omr_array_sort(&image->kernels, by_name);
	for (size_t i = 1; omr_elf_symbol_at(image->elf, &table, i, &symbol); i++)
		if (!read_runtime_symbol(image, &symbol, err))
			return false;
	for (size_t i = 0; i < image->kernels.count; i++)
		if (!check_exec_mode(&image->kernels.at[i], err))
			return false;
	return true;
}

static bool read_kernels(struct omr_gpu_image *image, struct omr_error *err)
{
	GElf_Ehdr header;

	gelf_getehdr(image->elf, &header);
	image->format_version = header.e_ident[EI_ABIVERSION];
	switch (header.e_machine) {
	case EM_CUDA:
		image->kind = OMR_IMAGE_NVIDIA;
		return omr_cubin_read(image, err);
	case EM_AMDGPU:
		image->kind = OMR_IMAGE_AMD;
		image->format_version += 2; /* ABI version 0 is code object v2 */
		return omr_amdgpu_read(image, err);
	default:
		return omr_fail(err, OMR_ERR_UNSUPPORTED,
				"the image is for ELF machine %u, not for an NVIDIA or AMD GPU",
				header.e_machine);
	}
}

bool omr_gpu_image_read(const void *bytes, size_t size, struct omr_gpu_image *out,
			struct omr_error *err)
{
	struct omr_gpu_image image = {.bytes = bytes, .size = size};

	if (!omr_elf_open(bytes, size, &image.elf, err))
		return false;
	if (!read_kernels(&image, err) || !read_runtime(&image, err)) {
		omr_gpu_image_free(&image);
		return false;
	}
	*out = image;
	return true;
}

void omr_gpu_image_free(struct omr_gpu_image *image)
{
	for (size_t i = 0; i < image->kernels.count; i++)
		free(image->kernels.at[i].name);
	free(image->kernels.at);
	elf_end(image->elf);
}
