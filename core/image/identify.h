/*
 * Identifies what an offload image was built for, and whether a device can run it. This module
 * reads only headers and needs no libelf, because it also runs inside users' programs.
 */
#ifndef OMR_CORE_IMAGE_IDENTIFY_H
#define OMR_CORE_IMAGE_IDENTIFY_H

#include <stdbool.h>
#include <stddef.h>

#define OMR_WRAPPER_MAGIC "\x10\xff\x10\xad" /* of LLVM's OffloadBinary */

#define OMR_SPIRV_ARCHITECTURE "spirv64"
/* Stands for the SPIR-V flags in messages. The real ones are many, and name a client directory. */
#define OMR_SPIRV_FLAGS "$(omp-remote cflags --target spirv)"

enum omr_image_kind {
	OMR_IMAGE_UNKNOWN,
	OMR_IMAGE_BITCODE,
	OMR_IMAGE_X86_64,
	OMR_IMAGE_NVIDIA,
	OMR_IMAGE_AMD,
	OMR_IMAGE_SPIRV,
};

struct omr_image_identity {
	enum omr_image_kind kind;
	const void *code; /* the image without the offload wrapper, if it had one */
	size_t size;
	char architecture[64]; /* "x86_64", "sm_90", "gfx90a:xnack+", "LLVM bitcode" */
};

/* Identifies the image. Accepts any bytes, and reports OMR_IMAGE_UNKNOWN for an unknown format. */
void omr_image_identify(const void *image, size_t size, struct omr_image_identity *identity);

/* Scores how well the image suits that architecture. Higher is better; 0 means it cannot run. */
unsigned omr_image_fit(const struct omr_image_identity *identity, const char *device_architecture);

/* Writes the clang flag that builds for a device of that architecture. */
void omr_image_build_flag(const char *device_architecture, char *flag, size_t size);

/* Returns the major version that follows the first "clang version " in the bytes, or 0. */
unsigned omr_clang_version_in(const void *bytes, size_t size);

#endif
