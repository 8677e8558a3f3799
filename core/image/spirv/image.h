/*
 * A SPIR-V image that was built with our device runtime, and its kernels.
 *
 * Images are untrusted: any bytes give either info or an error. So does an
 * image that shows signs of the ways in which clang 22 is known to go wrong.
 */
#ifndef OMR_CORE_IMAGE_SPIRV_IMAGE_H
#define OMR_CORE_IMAGE_SPIRV_IMAGE_H

#include "core/image/gpu.h"
#include "core/image/spirv/module.h"

struct omr_spirv_kernel {
	struct omr_kernel_info info; /* `dynamic_stack` is about the device runtime's stack */
	struct omr_instruction type; /* its OpTypeFunction */
};

struct omr_spirv_image {
	struct omr_spirv_module module;		    /* bound */
	OMR_ARRAY(struct omr_spirv_kernel) kernels; /* in order of name */
};

/* The image keeps nothing of the bytes. */
bool omr_spirv_image_read(const void *bytes, size_t size, struct omr_spirv_image *out,
			  struct omr_error *err);
void omr_spirv_image_free(struct omr_spirv_image *image);

/* NULL if there is no such kernel. */
const struct omr_spirv_kernel *omr_spirv_image_kernel(const struct omr_spirv_image *image,
						      const char *name);

/* Otherwise the parameter is a 64-bit integer. */
bool omr_spirv_takes_pointer(const struct omr_spirv_image *image,
			     const struct omr_spirv_kernel *kernel, uint32_t parameter);

#endif
