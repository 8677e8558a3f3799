/*
 * Private to the image readers: the parts that differ between vendors, and the helpers that they
 * share. Each reader appends to `image->kernels`, and leaves freeing to its caller even on failure.
 */
#ifndef OMR_CORE_IMAGE_GPU_INTERNAL_H
#define OMR_CORE_IMAGE_GPU_INTERNAL_H

#include "core/image/gpu.h"

#define omr_fail_damaged(err, part) \
	omr_fail(err, OMR_ERR_INVALID, "the image has damaged %s; rebuild the program", part)

bool omr_cubin_read(struct omr_gpu_image *image, struct omr_error *err);
bool omr_amdgpu_read(struct omr_gpu_image *image, struct omr_error *err);

/* Says what a function may do, itself or through its calls. */
enum omr_effect {
	OMR_EFFECT_PRINTS = 1,
	OMR_EFFECT_USES_RPC = 2,
};

/* Finds the omr_effect bits of each section of a cubin, by index. The caller frees `*out`. */
bool omr_cubin_find_effects(Elf *elf, const struct omr_elf_section *symbols, uint8_t **out,
			    struct omr_error *err);

bool omr_is_rpc_client(const char *symbol);

/* Appends a kernel that has only a name. `*out` is valid until the next kernel is added. */
bool omr_gpu_image_add(struct omr_gpu_image *image, const char *name, size_t length,
		       struct omr_kernel_info **out, struct omr_error *err);

#endif
