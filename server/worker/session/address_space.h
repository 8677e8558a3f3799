/*
 * Keeps device addresses apart from the program's, where a look-up would take them for host
 * addresses. The library sets a range aside, and the worker makes its new memory come from there.
 */
#ifndef OMR_SERVER_WORKER_SESSION_ADDRESS_SPACE_H
#define OMR_SERVER_WORKER_SESSION_ADDRESS_SPACE_H

#include <stdint.h>

#include "core/util/error.h"

/*
 * Reserves every free address from `end` up, and fails unless new memory then lies at or above
 * `begin`. This works because Linux hands out the highest free addresses first, to malloc, the
 * loader and GPU drivers alike. Call it while there is only one thread.
 */
bool omr_address_space_reserve(uint64_t begin, uint64_t end, struct omr_error *err);

/* Maps a writable page at that address, if it is reserved or free. Claim a page only once. */
bool omr_address_space_claim(uint64_t page);

#endif
