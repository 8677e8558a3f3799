/* Reads environment variables. One that is unset or blank leaves a function's output unchanged. */
#ifndef OMR_CORE_CONFIG_ENV_H
#define OMR_CORE_CONFIG_ENV_H

#include <stdint.h>

#include "core/util/error.h"

/* Returns the variable's value without leading spaces, or NULL if it is unset or blank. */
const char *omr_env_get(const char *variable);
/* Returns true if a value from omr_env_get() is `word`, ignoring case and trailing spaces. */
bool omr_env_equals(const char *value, const char *word);

/* Sets `choice` to the value's index in the NULL-terminated `words`, or to 0 if it is unset. */
bool omr_env_choice(const char *variable, const char *const *words, unsigned *choice,
		    struct omr_error *err);
bool omr_env_size(const char *variable, uint64_t *size, struct omr_error *err);
bool omr_env_count(const char *variable, uint64_t *count, struct omr_error *err);
/* Parses a 32-bit mask, in decimal or hexadecimal. -1 sets all the bits. */
bool omr_env_bits(const char *variable, uint64_t *bits, struct omr_error *err);

#endif
