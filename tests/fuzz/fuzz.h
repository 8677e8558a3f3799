/* What every harness uses. README.md says how to add one. */
#ifndef OMR_TESTS_FUZZ_FUZZ_H
#define OMR_TESTS_FUZZ_FUZZ_H

#include <stddef.h>
#include <stdint.h>

#include "core/util/array.h"

/* libFuzzer calls these, and provides the last. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

#define CHECK(promise) ((promise) ? (void)0 : fuzz_fail("broken promise", #promise))

_Noreturn void fuzz_fail(const char *what, const char *detail);

/* For each refusal of the input. It must give a reason, and must not happen to a valid seed. */
void fuzz_refused(const char *reason);

/* Reads the bytes, so that ASan objects if they are not there. */
void fuzz_touch(const void *bytes, size_t size);

/* The path of a file in memory that holds these bytes, until the next call. */
const char *fuzz_file(const void *bytes, size_t size);

/* For mutators: a number below `limit`, which is not 0. */
size_t fuzz_below(unsigned *seed, size_t limit);

#endif
