/* Builds messages, escapes untrusted text for display, and recognises misspelt words. */
#ifndef OMR_CORE_UTIL_TEXT_H
#define OMR_CORE_UTIL_TEXT_H

#include <stddef.h>

#include "core/util/error.h"

/* A message that is not an error. A zeroed one is empty, and what does not fit is cut off. */
struct omr_text {
	char text[2048];
};

struct omr_text omr_text_format(const char *format, ...) OMR_PRINTF(1, 2);
void omr_text_append(struct omr_text *text, const char *format, ...) OMR_PRINTF(2, 3);

/* Copies text with control characters spelt as \xNN, so that a terminal does not act on them. */
void omr_text_escape(char *out, size_t size, const char *text, size_t length);
/* Returns the text as omr_text_escape() copies it. */
struct omr_text omr_text_escaped(const char *text);

/* Returns true if someone who typed `typed` probably meant `candidate`. */
bool omr_text_resembles(const char *typed, const char *candidate);

#endif
