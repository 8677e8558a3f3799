/*
 * Reads what a GPU image says about its kernels, in one form for NVIDIA and AMD. Images are
 * untrusted: any bytes give either a description or an error. The description points into those
 * bytes, which must outlast it.
 */
#ifndef OMR_CORE_IMAGE_GPU_H
#define OMR_CORE_IMAGE_GPU_H

#include "core/image/elf.h"
#include "core/image/identify.h"
#include "core/util/array.h"

/* Advises on code that needs the host to serve LLVM's RPC client, which no backend does. */
#define OMR_RPC_REMEDY                                                                            \
	"take printf, assert and other calls of LLVM's GPU libc out of target regions, or build " \
	"without that library: with -nogpulibc, or with a clang that lacks it, such as Debian's"

/* Says how a kernel runs its threads. The values are those of LLVM's device runtime. */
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
	uint8_t exec_mode;		   /* what its _exec_mode variable holds, or 0 */
	uint32_t min_threads, max_threads; /* for each thread block; 0 is unbounded */
	/* A teams reduction needs this many buffers of this size. From clang 23, one for each team.
	 */
	uint64_t reduction_size, reduction_count;

	uint32_t parameter_size; /* of the declared parameters, the launch environment's included */
	uint32_t shared_memory;	 /* static bytes for each thread block */
	uint32_t scratch;	 /* bytes for each thread, as far as the compiler could tell */
	bool dynamic_stack;	 /* recursion or indirect calls may need more than `scratch` */
	bool may_print;
	bool uses_rpc; /* may call the host through LLVM's RPC client; known only of a cubin */
	uint32_t registers;

	/* Only AMD images record the fields below. */
	uint32_t scalar_registers, spills, scalar_spills;
	uint32_t wave_size;
	uint32_t argument_segment_size; /* with the implicit arguments */
};

struct omr_gpu_image {
	enum omr_image_kind kind; /* OMR_IMAGE_NVIDIA or OMR_IMAGE_AMD */
	unsigned format_version;  /* of the cubin's ELF ABI, or of the code object */
	uint32_t cuda_version;	  /* of the toolkit, as 1000 * major + 10 * minor; 0 if unknown */
	bool has_rpc_client;	  /* LLVM's RPC client is linked in, though no kernel need use it */
	const void *bytes;
	size_t size;
	Elf *elf;
	OMR_ARRAY(struct omr_kernel_info) kernels; /* in order of name */
};

/* Reads an image. Gives OMR_ERR_UNSUPPORTED if its format or device runtime is too old or new. */
bool omr_gpu_image_read(const void *bytes, size_t size, struct omr_gpu_image *out,
			struct omr_error *err);
void omr_gpu_image_free(struct omr_gpu_image *image);

/* Fails if a driver for `cuda_version` is too old for the image, since some drivers then crash. */
bool omr_gpu_image_check_driver(const struct omr_gpu_image *image, uint32_t cuda_version,
				struct omr_error *err);

/* Returns the kernel with that name, or NULL. */
const struct omr_kernel_info *omr_gpu_image_kernel(const struct omr_gpu_image *image,
						   const char *name);

/* Returns the mode's name as stock libomptarget spells it, or NULL for an unknown mode. */
const char *omr_kernel_mode_name(enum omr_kernel_mode mode);

#endif
