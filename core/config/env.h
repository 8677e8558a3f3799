/* Environment variables as people set them. One that is unset or blank changes no output. */
#ifndef OMR_CORE_CONFIG_ENV_H
#define OMR_CORE_CONFIG_ENV_H

#include <stdint.h>

#include "core/util/error.h"

/* NULL if it is unset or blank. */
const char *omr_env_get(const char *variable);
/* Compares such a value, ignoring case and spaces after it. */
bool omr_env_equals(const char *value, const char *word);

/* `words` ends with NULL. This one always sets `choice`: the first word is the default. */
bool omr_env_choice(const char *variable, const char *const *words, unsigned *choice,
		    struct omr_error *err);
bool omr_env_size(const char *variable, uint64_t *size, struct omr_error *err);
bool omr_env_count(const char *variable, uint64_t *count, struct omr_error *err);
bool omr_env_bits(const char *variable, uint64_t *bits, struct omr_error *err);

#endif
