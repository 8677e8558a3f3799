/*
 * What the SPIR-V device runtime and the server agree on. Programs keep the runtime
 * that they were built with, so any change here needs a new OMR_SPIRV_MARKER.
 */
#ifndef OMR_CORE_IMAGE_SPIRV_RUNTIME_ABI_H
#define OMR_CORE_IMAGE_SPIRV_RUNTIME_ABI_H

#include <stdint.h>

/* A variable that every kernel imports and the server defines. Its name ends in the version. */
#define OMR_SPIRV_MARKER_STEM "__omp_remote_runtime_"
#define OMR_SPIRV_MARKER OMR_SPIRV_MARKER_STEM "1"

/* A function that a file defines if it was built with spirv.cfg. */
#define OMR_SPIRV_FLAGS_MARKER "__omp_remote_flags"

/* A function that only kernels with a stack can reach. */
#define OMR_SPIRV_OVERFLOW "__omp_remote_overflow"

/* An import that nothing defines. It stays in an image only if that must be refused. */
#define OMR_SPIRV_TOO_MANY_ARGUMENTS "__omp_remote_too_many_arguments"

enum {
	OMR_SPIRV_MAX_ARGUMENTS = 271, /* of a parallel region */
	OMR_SPIRV_THREAD_SIZE = 64,
};

/*
 * A kernel's first parameter points to this. A record of OMR_SPIRV_THREAD_SIZE bytes for each
 * thread follows it, and the threads share out the rest as their stacks.
 */
struct omr_spirv_scratch {
	_Alignas(64) uint64_t size; /* with all that follows */
	uint64_t stack_wanted;	    /* set by a thread whose stack was too small */
	uint32_t device_number, device_count;
	uint32_t teams_reduced; /* 0 between kernels */
};

#endif
