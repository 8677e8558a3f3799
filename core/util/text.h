/* Escapes untrusted text for display, and recognises misspelt words. */
#ifndef OMR_CORE_UTIL_TEXT_H
#define OMR_CORE_UTIL_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* Copies text with control characters spelt as \xNN, so that a terminal does not act on them. */
void omr_text_escape(char *out, size_t size, const char *text, size_t length);

/* Returns true if someone who typed `typed` probably meant `candidate`. */
bool omr_text_resembles(const char *typed, const char *candidate);

#endif
