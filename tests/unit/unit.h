/* cmocka, after the headers that it needs and does not include. */
#ifndef OMR_TESTS_UNIT_UNIT_H
#define OMR_TESTS_UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* For the parameter of a test that has no fixture. */
#define UNUSED __attribute__((unused))

#endif
