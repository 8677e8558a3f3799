/* A program made of steps, each of which calls the library as clang's code would. */
#ifndef OMR_TESTS_FUZZ_PROGRAM_H
#define OMR_TESTS_FUZZ_PROGRAM_H

/* Any number is a step. seeds/replies.py names them. */
void fuzz_program_step(unsigned number);

/* Fails if the library has written to a byte that the latest step did not ask to have back. */
void fuzz_program_check(void);

#endif
