/* Puts any text into JSON, whose strings must be UTF-8. Callers link omr_json, and so jansson. */
#ifndef OMR_CORE_UTIL_JSON_H
#define OMR_CORE_UTIL_JSON_H

#include <jansson.h>

#include "core/util/error.h"

/* Returns a JSON string (NULL if out of memory). If `text` is not UTF-8, high bytes become \xNN. */
json_t *omr_json_text(const char *text);
/* Appends `element` to `array`. Takes ownership of both, and returns NULL if either is NULL. */
json_t *omr_json_append(json_t *array, json_t *element);
/* Prints the value on standard output and frees it. If `value` is NULL, fails as out of memory. */
bool omr_json_print(json_t *value, struct omr_error *err);

#endif
