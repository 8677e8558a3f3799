/* Reads the images and symbols that clang registers for one executable or library. */
#ifndef OMR_CLIENT_RUNTIME_ABI_BINARY_DESCRIPTOR_H
#define OMR_CLIENT_RUNTIME_ABI_BINARY_DESCRIPTOR_H

#include <sys/queue.h>

#include "client/runtime/abi/abi.h"
#include "core/image/identify.h"
#include "core/util/array.h"
#include "core/util/ranges.h"
#include "proto/device.pb-c.h"

/* Identifies a kernel by the address of a byte that the compiler sets aside for it. */
struct omr_kernel_key {
	struct omr_range key;
	struct omr_binary *binary;
	uint32_t symbol;
	/* Binaries that share an inline function have equal keys, in a ring, oldest first. */
	struct omr_kernel_key *previous, *next;
};

/* One executable or library. Its images are the same code, built for different devices. */
struct omr_binary {
	TAILQ_ENTRY(omr_binary) link;
	const struct omr_abi_binary *descriptor;
	uint32_t id; /* rises with each registration */
	char *path;
	OMR_ARRAY(struct omr_image_identity) images;
	OMR_ARRAY(Omr__Symbol) symbols;
	OMR_ARRAY(Omr__Symbol *) symbol_pointers;
	OMR_ARRAY(struct omr_kernel_key) kernels;
	bool requires_shared_memory;
	bool clang_checked;
	unsigned clang; /* the compiler's major version, or 0 */
};

/* Reads a descriptor into a new binary. The caller must not hold the session lock. */
bool omr_binary_read(const struct omr_abi_binary *descriptor, struct omr_binary **out,
		     struct omr_error *err);
void omr_binary_free(struct omr_binary *binary);
/* Returns the binary's best image for the architecture, or NULL if none fits. */
const struct omr_image_identity *omr_binary_image_for(const struct omr_binary *binary,
						      const char *architecture);

#endif
