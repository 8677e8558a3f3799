/* Text from people and from peers: reading numbers in it, and showing it safely. */
#ifndef OMR_CORE_TEXT_H
#define OMR_CORE_TEXT_H

#include <stddef.h>
#include <stdint.h>

#include "core/error.h"

/* A whole decimal number of at most `limit`, with nothing else but surrounding spaces. */
bool omr_parse_number(const char *text, uint64_t limit, uint64_t *value);
/* As above, with an optional unit: 64K, 2 GiB. One too large to count gives UINT64_MAX. */
bool omr_parse_size(const char *text, uint64_t *bytes);

struct omr_size_text {
	char text[24];
};

/* "512 B", "1.5 GiB" */
struct omr_size_text omr_size_text(uint64_t bytes);

/* "250 ms", "1.5 s", "10 min", "2 h" */
struct omr_size_text omr_duration_text(uint64_t nanoseconds);

/* Copies text with control characters spelt as \xNN, so that it cannot steer a terminal. */
void omr_text_escape(char *out, size_t size, const char *text, size_t length);

/*
 * Writes each line of the text to standard error, escaped, after the prefix. It uses neither
 * stdio's buffers nor the heap, so it may be called from a signal handler.
 */
void omr_say(const char *prefix, const char *text);

/* Whether someone who typed `typed` probably meant `candidate`. */
bool omr_text_resembles(const char *typed, const char *candidate);

#endif
