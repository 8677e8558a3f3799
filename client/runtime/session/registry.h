/*
 * Keeps the binaries, with their offload images, that the program and its libraries have
 * registered. Each function needs the session lock, unless it says that it takes the lock.
 */
#ifndef OMR_CLIENT_RUNTIME_SESSION_REGISTRY_H
#define OMR_CLIENT_RUNTIME_SESSION_REGISTRY_H

#include "client/runtime/abi/binary_descriptor.h"
#include "client/runtime/abi/map_args.h"
#include "proto/session.pb-c.h"

void omr_registry_add(struct omr_binary *binary);
/* Removes a binary and returns it for the caller to free, or NULL if it is not registered. */
struct omr_binary *omr_registry_remove(const struct omr_abi_binary *descriptor);
void omr_registry_require_shared_memory(void);

/* Returns the binary that was registered last, or NULL if there is none. */
struct omr_binary *omr_registry_newest(void);
/* Returns the first binary registered after binary `id`, or NULL. `link` leads to later ones. */
struct omr_binary *omr_registry_after(uint32_t id);
const struct omr_binary *omr_registry_find(uint32_t id);
const struct omr_kernel_key *omr_registry_find_kernel(const void *key);
/* Returns an address inside some registered binary, or NULL. Takes the lock itself. */
const void *omr_registry_any_address(void);
/* Returns the versions of clang that built the binaries. Takes the lock itself. */
omr_find_clangs omr_registry_clangs;
/* Calls omr_directive_text_check_rows(), unless this directive passed before. Takes the lock. */
bool omr_registry_check_update(const char *location, const struct omr_abi_maps *maps,
			       struct omr_error *err);
/* Returns a number that rises when a binary registers, or requires unified shared memory. */
uint32_t omr_registry_last_id(void);

/* Fails if the program requires unified shared memory, which no remote device has. */
bool omr_registry_check(struct omr_error *err);
/* Returns true if some image fits the architecture, or if no binary is registered. */
bool omr_registry_has_image_for(const char *architecture);

/* Fails with an error that lists the images, the servers' devices, and the flag to add. */
bool omr_registry_fail_no_device(const Omr__StartupReply *reply, struct omr_error *err);
/* Fails with an error that lists one binary's images, and the flag to add for the device. */
bool omr_registry_fail_no_image(const struct omr_binary *binary, uint32_t device,
				const char *architecture, struct omr_error *err);

#endif
