/*
 * The interface between the SPIR-V device runtime and the server. Programs keep the device runtime
 * that they were built with, so any change here needs a new OMR_SPIRV_MARKER.
 */
#ifndef OMR_CORE_IMAGE_SPIRV_RUNTIME_ABI_H
#define OMR_CORE_IMAGE_SPIRV_RUNTIME_ABI_H

#include <stdint.h>

/* Names a variable that every kernel imports and the server defines. It ends in the version. */
#define OMR_SPIRV_MARKER_STEM "__omp_remote_runtime_"
#define OMR_SPIRV_MARKER OMR_SPIRV_MARKER_STEM "1"

/* Names a function that a file defines if it was built with spirv.cfg. */
#define OMR_SPIRV_FLAGS_MARKER "__omp_remote_flags"

/* Names the function that records a stack overflow. A kernel that can reach it needs a stack. */
#define OMR_SPIRV_OVERFLOW "__omp_remote_overflow"

/* Names an undefined import, which stays in an image only if a region has too many arguments. */
#define OMR_SPIRV_TOO_MANY_ARGUMENTS "__omp_remote_too_many_arguments"

enum {
	OMR_SPIRV_MAX_ARGUMENTS = 271, /* of a parallel region */
	OMR_SPIRV_THREAD_SIZE = 64,
};

/*
 * Heads the buffer that a kernel's first parameter points to. A record of OMR_SPIRV_THREAD_SIZE
 * bytes for each thread follows it, and the threads divide the rest into their stacks.
 */
struct omr_spirv_scratch {
	_Alignas(64) uint64_t size; /* of the whole buffer */
	uint64_t stack_wanted;	    /* set by a thread whose stack was too small */
	uint32_t device_number, device_count;
	uint32_t teams_reduced; /* 0 between kernels */
};

#endif
