/*
 * Lets a CPU kernel call through the program's own pointers to indirect functions and to virtual
 * tables, wherever those are stored. No data is changed: instead, the host's address is made to
 * work in this process. A function's gets a jump to the device's version, and a table's a copy of
 * the device's table.
 */
#ifndef OMR_SERVER_WORKER_SESSION_HOST_POINTERS_H
#define OMR_SERVER_WORKER_SESSION_HOST_POINTERS_H

#include "plugins/backend.h"

/* Adds a loaded image's functions and tables. Tells the user if an address is taken. */
bool omr_host_pointers_add(const struct omr_backend_image *image, struct omr_error *err);
/* Removes them. Returns false if the image had none. */
bool omr_host_pointers_remove(const struct omr_backend_image *image);

bool omr_host_pointers_has(uint64_t host);
/*
 * Returns the device's function for a host address, or 0. A function that is too short to hold a
 * jump faults instead, so the signal handler must make that jump.
 */
uint64_t omr_host_pointers_find_function(uint64_t host);

#endif
