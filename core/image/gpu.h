/*
 * What a GPU image says about its kernels, in one form for both vendors.
 *
 * Images are untrusted: any bytes give either info or an error. The info
 * point into those bytes, which must outlast them.
 */
#ifndef OMR_CORE_IMAGE_GPU_H
#define OMR_CORE_IMAGE_GPU_H

#include "core/image/elf.h"
#include "core/image/identify.h"
#include "core/util/array.h"

/* What to do about code that needs the host to serve LLVM's RPC client, as no back end does. */
#define OMR_RPC_REMEDY                                                                            \
	"take printf, assert and other calls of LLVM's GPU libc out of target regions, or build " \
	"without that library: with -nogpulibc, or with a clang that lacks it, such as Debian's"

/* The values are those of LLVM's device runtime. */
enum omr_kernel_mode {
	OMR_MODE_BARE = 0, /* uses no device runtime: ompx_bare, and constructors */
	OMR_MODE_GENERIC = 1,
	OMR_MODE_SPMD = 2,
	OMR_MODE_GENERIC_SPMD = 3, /* generic, until the optimiser made it SPMD */
	OMR_MODE_NO_LOOP = 6,	   /* SPMD, with a thread for each iteration */
};

struct omr_kernel_info {
	char *name;
	enum omr_kernel_mode mode;
	uint32_t min_threads, max_threads; /* of a block; 0 is unbounded */
	uint64_t reduction_size;	   /* the buffer that a teams reduction needs */

	uint32_t parameter_size; /* of the declared parameters, the launch environment's included */
	uint32_t shared_memory;	 /* static, for each block */
	uint32_t scratch;	 /* for each thread, as far as the compiler could tell */
	bool dynamic_stack;	 /* recursion or indirect calls may need more than `scratch` */
	bool may_print;
	bool uses_rpc; /* may call the host through LLVM's RPC client; known only of a cubin */
	uint32_t registers;

	/* Only AMD images record these. */
	uint32_t scalar_registers, spills, scalar_spills;
	uint32_t wave_size;
	uint32_t argument_segment_size; /* with the implicit arguments */
};

struct omr_gpu_image {
	enum omr_image_kind kind; /* OMR_IMAGE_NVIDIA or OMR_IMAGE_AMD */
	unsigned format_version;  /* of the cubin's ELF ABI, or of the code object */
	uint32_t cuda_version;	  /* of the toolkit, as 1000 * major + 10 * minor; 0 if unknown */
	bool has_rpc_client;	  /* which does not mean that any kernel uses it */
	const void *bytes;
	size_t size;
	Elf *elf;
	OMR_ARRAY(struct omr_kernel_info) kernels; /* in order of name */
};

/* Fails with OMR_ERR_UNSUPPORTED if the format or the device runtime is too old or too new. */
bool omr_gpu_image_read(const void *bytes, size_t size, struct omr_gpu_image *out,
			struct omr_error *err);
void omr_gpu_image_free(struct omr_gpu_image *image);

/* Fails if a driver for that version of CUDA is too old for the image. Some crash on one. */
bool omr_gpu_image_check_driver(const struct omr_gpu_image *image, uint32_t cuda_version,
				struct omr_error *err);

/* NULL if there is no such kernel. */
const struct omr_kernel_info *omr_gpu_image_kernel(const struct omr_gpu_image *image,
						   const char *name);

/* As stock libomptarget spells it; NULL for a value that is no mode. */
const char *omr_kernel_mode_name(enum omr_kernel_mode mode);

#endif
