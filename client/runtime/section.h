/* The text of an array section, such as `m[1:n:2][0:100 / 2]`, as clang records it under -g. */
#ifndef OMR_CLIENT_RUNTIME_SECTION_H
#define OMR_CLIENT_RUNTIME_SECTION_H

#include "client/runtime/grid.h"
#include "core/source.h"

#define OMR_UNKNOWN UINT64_MAX

/* Each number is OMR_UNKNOWN unless it is plain arithmetic on literals. */
struct omr_subscript {
	bool is_section;
	uint64_t first, count, step;
};

struct omr_section {
	struct omr_phrase text;			       /* empty without -g */
	struct omr_subscript subscripts[OMR_MAX_RANK]; /* those that end it, innermost first */
	size_t count;
	size_t rank; /* how many of them there are up to the outermost section */
};

/* `name` is the compiler's, or NULL. */
void omr_section_read(const char *name, struct omr_section *section);

#endif
