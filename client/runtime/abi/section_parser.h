/* The text of an array section, such as `m[1:n:2][0:100 / 2]`, as clang or the source has it. */
#ifndef OMR_CLIENT_RUNTIME_ABI_SECTION_PARSER_H
#define OMR_CLIENT_RUNTIME_ABI_SECTION_PARSER_H

#include "client/runtime/abi/subarray.h"

#define OMR_SUBSCRIPT_UNKNOWN UINT64_MAX

/* A part of a longer text, which it points into. */
struct omr_excerpt {
	const char *begin, *end;
};

/* Each number is OMR_SUBSCRIPT_UNKNOWN unless it is plain arithmetic on literals. */
struct omr_subscript {
	bool is_section;
	uint64_t first, count, step;
	struct omr_excerpt first_text, count_text;
};

struct omr_section {
	struct omr_excerpt text; /* empty without -g */
	const char *subscripts_begin;
	struct omr_subscript subscripts[OMR_MAX_RANK]; /* those that end it, innermost first */
	size_t count;
	size_t rank; /* how many of them there are up to the outermost section */
};

/* `name` is the compiler's, or NULL. */
void omr_section_parse(const char *name, struct omr_section *section);
/* Reads the subscripts that begin at `text`, if any do. */
void omr_section_parse_subscripts(const char *text, struct omr_section *section);

bool omr_excerpt_is_blank(struct omr_excerpt excerpt);
/* Returns true if they differ in white space at most. */
bool omr_excerpt_equals(struct omr_excerpt a, struct omr_excerpt b);

/* For printf's "%.*s": as much of it as a message has room for. */
static inline int omr_excerpt_width(struct omr_excerpt excerpt)
{
	return (int)omr_min((uint64_t)(excerpt.end - excerpt.begin), 255);
}

#endif
