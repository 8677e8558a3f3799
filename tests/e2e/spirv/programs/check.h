// The programs here check themselves, and end by printing "correct".
#ifndef OMR_TESTS_E2E_SPIRV_PROGRAMS_CHECK_H
#define OMR_TESTS_E2E_SPIRV_PROGRAMS_CHECK_H

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(claim) ((claim) ? (void)0 : check_failed(__FILE__, __LINE__, #claim))

static inline void check_failed(const char *file, int line, const char *claim)
{
	fprintf(stderr, "%s:%d: not so: %s\n", file, line, claim);
	exit(1);
}

#endif
