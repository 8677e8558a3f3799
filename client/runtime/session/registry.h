/*
 * The offload images of the program and of the libraries that it has loaded.
 * Unless it says otherwise, each function needs the session's lock.
 */
#ifndef OMR_CLIENT_RUNTIME_SESSION_REGISTRY_H
#define OMR_CLIENT_RUNTIME_SESSION_REGISTRY_H

#include <sys/queue.h>

#include "client/runtime/abi/abi.h"
#include "core/image/identify.h"
#include "core/util/array.h"
#include "core/util/ranges.h"
#include "proto/device.pb-c.h"
#include "proto/session.pb-c.h"

/* A kernel is known by the address of a byte that the compiler sets aside for it. */
struct omr_kernel_key {
	struct omr_range key;
	struct omr_binary *binary;
	uint32_t symbol;
	/* Binaries that share an inline function share its key. Those form a ring, oldest first. */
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
	unsigned clang; /* its major version, or 0 */
};

/* Needs no lock, and must not have it. */
bool omr_binary_read(const struct omr_abi_binary *descriptor, struct omr_binary **out,
		     struct omr_error *err);
void omr_binary_free(struct omr_binary *binary);
/* NULL if none fits. */
const struct omr_image_identity *omr_binary_image_for(const struct omr_binary *binary,
						      const char *architecture);

void omr_registry_add(struct omr_binary *binary);
/* Gives the binary to the caller, or NULL if it is not registered. */
struct omr_binary *omr_registry_remove(const struct omr_abi_binary *descriptor);
void omr_registry_require_shared_memory(void);

/* In order of id; after NULL comes the first. */
struct omr_binary *omr_registry_next(const struct omr_binary *binary);
/* NULL if there is none. */
struct omr_binary *omr_registry_newest(void);
/* The first with a higher id, or NULL. */
struct omr_binary *omr_registry_after(uint32_t id);
const struct omr_kernel_key *omr_registry_find_kernel(const void *key);
/* An address in some binary, or NULL. Takes the lock itself. */
const void *omr_registry_any_address(void);
/* 0 if some binary does not say. Takes the lock itself. */
unsigned omr_registry_oldest_clang(void);
/* Rises whenever there is something new to load or to check. */
uint32_t omr_registry_last_id(void);

/* Fails if the program asks for what no remote device can give. */
bool omr_registry_check(struct omr_error *err);
/* Whether such a device can run some image. With none registered, any might. */
bool omr_registry_has_image_for(const char *architecture);

/* Each says what both sides have, and what flag to add; and returns false. */
bool omr_registry_fail_no_device(const Omr__StartupReply *roster, struct omr_error *err);
bool omr_registry_fail_no_image(const struct omr_binary *binary, uint32_t device,
				const char *architecture, struct omr_error *err);

#endif
