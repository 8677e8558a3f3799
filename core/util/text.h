/* Text from people and from peers: reading numbers in it, and showing it safely. */
#ifndef OMR_CORE_UTIL_TEXT_H
#define OMR_CORE_UTIL_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* Copies text with control characters spelt as \xNN, so that it cannot steer a terminal. */
void omr_text_escape(char *out, size_t size, const char *text, size_t length);

/* Whether someone who typed `typed` probably meant `candidate`. */
bool omr_text_resembles(const char *typed, const char *candidate);

#endif
