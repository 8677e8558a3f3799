/*
 * A backend that loads and runs nothing, and holds its worker to the contracts of backend.h.
 *
 * It fails on demand: an image that begins with '!' does not load, and a launch is refused or
 * faults if its trip count is 13 or 14.
 */
#ifndef OMR_TESTS_FUZZ_DEVICE_H
#define OMR_TESTS_FUZZ_DEVICE_H

#include "server/worker/session/worker.h"

extern const struct omr_backend fuzz_backend;

/* Between requests: every entry has memory, and no memory has outlived its entry. */
void fuzz_device_audit(const struct omr_worker *worker);

#endif
