/*
 * Keeps device addresses out of the program's own memory, where a look-up would
 * take one for a host address. The library sets a range of addresses aside, and
 * the worker sees to it that its own new memory comes from there.
 */
#ifndef OMR_SERVER_WORKER_SESSION_ADDRESS_SPACE_H
#define OMR_SERVER_WORKER_SESSION_ADDRESS_SPACE_H

#include <stdint.h>

#include "core/util/error.h"

/* ThreadSanitizer's shadow memory leaves no such range. */
#ifdef __SANITIZE_THREAD__
#define OMR_CAN_RESERVE_ADDRESS_SPACE false
#else
#define OMR_CAN_RESERVE_ADDRESS_SPACE true
#endif

/*
 * Linux hands out the highest free addresses first, to malloc, the loader and GPU drivers alike.
 * So this reserves every free address from `end` up. Call it while there is only one thread.
 */
bool omr_address_space_reserve(uint64_t begin, uint64_t end, struct omr_error *err);

#endif
