/* Parses the text of an array section, such as `m[1:n:2][0:100 / 2]`, from clang or the source. */
#ifndef OMR_CLIENT_RUNTIME_ABI_SECTION_PARSER_H
#define OMR_CLIENT_RUNTIME_ABI_SECTION_PARSER_H

#include "client/runtime/abi/subarray.h"

#define OMR_SUBSCRIPT_UNKNOWN UINT64_MAX

/* Points to a part of a longer text. */
struct omr_excerpt {
	const char *begin, *end;
};

/* One subscript. Each number is OMR_SUBSCRIPT_UNKNOWN unless it is arithmetic on literals. */
struct omr_subscript {
	bool is_section;
	uint64_t first, count, step;
	struct omr_excerpt first_text, count_text;
};

struct omr_section {
	struct omr_excerpt text; /* empty without -g */
	const char *subscripts_begin;
	struct omr_subscript subscripts[OMR_MAX_RANK]; /* those at its end, innermost first */
	size_t count;
	size_t rank; /* the number of subscripts up to the outermost section */
};

/* Parses the section in clang's name for a map item. `name` may be NULL. */
void omr_section_parse(const char *name, struct omr_section *section);
/* Parses the subscripts that begin at `text`, if any do. */
void omr_section_parse_subscripts(const char *text, struct omr_section *section);

bool omr_excerpt_is_blank(struct omr_excerpt excerpt);
/* Returns true if the two excerpts differ in white space at most. */
bool omr_excerpt_equals(struct omr_excerpt a, struct omr_excerpt b);

/* Returns the excerpt's length for "%.*s", limited to what a message has room for. */
static inline int omr_excerpt_width(struct omr_excerpt excerpt)
{
	return (int)omr_min((uint64_t)(excerpt.end - excerpt.begin), 255);
}

#endif
