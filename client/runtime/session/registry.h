/*
 * The offload images of the program and of the libraries that it has loaded.
 * Unless it says otherwise, each function needs the session's lock.
 */
#ifndef OMR_CLIENT_RUNTIME_SESSION_REGISTRY_H
#define OMR_CLIENT_RUNTIME_SESSION_REGISTRY_H

#include "client/runtime/abi/binary_descriptor.h"
#include "proto/session.pb-c.h"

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
/* Runs omr_directive_text_check_rows() until a directive has passed. Takes the lock itself. */
bool omr_registry_check_update(const char *location, const struct omr_abi_maps *maps,
			       struct omr_error *err);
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
