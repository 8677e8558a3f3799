/*
 * A short life for code that expects a process of its own: one that keeps its state in static
 * variables, and leaves freeing to the system. A real process for each input would be too slow.
 * It goes with AS_PROCESS, which puts those variables where they can be found.
 */
#ifndef OMR_TESTS_FUZZ_PROCESS_H
#define OMR_TESTS_FUZZ_PROCESS_H

#include <stddef.h>

/* Afterwards, all that `life` allocated is freed, and the harness's variables are as they began. */
void fuzz_process_run(void (*life)(void));
_Noreturn void fuzz_process_end(void);

/* The one block that outlasts the process, for what is too large to clear. Its size is fixed. */
void *fuzz_scratch(size_t size);

#endif
