/*
 * Reads the kernels of a SPIR-V image that was built with omp-remote's device runtime.
 *
 * Images are untrusted: any bytes give either a description or an error. An image that shows signs
 * of a known clang 22 miscompilation gives an error.
 */
#ifndef OMR_CORE_IMAGE_SPIRV_IMAGE_H
#define OMR_CORE_IMAGE_SPIRV_IMAGE_H

#include "core/image/gpu.h"
#include "core/image/spirv/module.h"

struct omr_spirv_kernel {
	struct omr_kernel_info info; /* `dynamic_stack`: it uses the device runtime's stack */
	struct omr_instruction type; /* its OpTypeFunction */
};

struct omr_spirv_image {
	struct omr_spirv_module module;		    /* already linked */
	OMR_ARRAY(struct omr_spirv_kernel) kernels; /* in order of name */
};

/* Reads, links and checks an image. The result does not point into `bytes`. */
bool omr_spirv_image_read(const void *bytes, size_t size, struct omr_spirv_image *out,
			  struct omr_error *err);
void omr_spirv_image_free(struct omr_spirv_image *image);

/* Returns the kernel with that name, or NULL. */
const struct omr_spirv_kernel *omr_spirv_image_kernel(const struct omr_spirv_image *image,
						      const char *name);

/* Returns true if the kernel's parameter is a pointer, and false if it is a 64-bit integer. */
bool omr_spirv_takes_pointer(const struct omr_spirv_image *image,
			     const struct omr_spirv_kernel *kernel, uint32_t parameter);

#endif
