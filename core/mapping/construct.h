/* The mapping engine's input: a construct, the same for every compiler, with mappers expanded. */
#ifndef OMR_CORE_MAPPING_CONSTRUCT_H
#define OMR_CORE_MAPPING_CONSTRUCT_H

#include "core/util/span.h"

/* These are clang's map flags. MEMBER_OF is not needed: a member lies inside its parent's range. */
enum omr_map_flag {
	OMR_MAP_TO = 0x1,
	OMR_MAP_FROM = 0x2,
	OMR_MAP_ALWAYS = 0x4,
	OMR_MAP_DELETE = 0x8,
	OMR_MAP_PTR_AND_OBJ = 0x10,  /* base is the address of a pointer to the object */
	OMR_MAP_TARGET_PARAM = 0x20, /* a kernel argument */
	OMR_MAP_RETURN_PARAM = 0x40, /* the program wants the device address */
	OMR_MAP_PRIVATE = 0x80,
	OMR_MAP_LITERAL = 0x100, /* base is the value; with PTR_AND_OBJ, a lambda's capture */
	OMR_MAP_IMPLICIT = 0x200,
	OMR_MAP_CLOSE = 0x400,
	OMR_MAP_PRESENT = 0x1000,
	OMR_MAP_HOLD = 0x2000,
	OMR_MAP_ATTACH = 0x4000, /* base is a pointer's address; size, that of its descriptor */
	OMR_MAP_NULL_IF_ABSENT = 0x8000,
	OMR_MAP_KNOWN_FLAGS = 0xf7ff,
};

struct omr_item {
	uint32_t flags;
	uint64_t base;
	struct omr_span host; /* has repeats only in a strided update */
	uint64_t pointer;     /* with PTR_AND_OBJ or ATTACH: what the host holds at base */
	const char *name;     /* ";expression;file;line;column;;", or NULL */
};

/* Says which directive a construct is. The values are those of Construct.Kind on the wire. */
enum omr_construct_kind {
	OMR_CONSTRUCT_TARGET, /* enter, launch and exit */
	OMR_CONSTRUCT_ENTER,
	OMR_CONSTRUCT_EXIT,
	OMR_CONSTRUCT_UPDATE,
};

struct omr_construct {
	enum omr_construct_kind kind;
	const struct omr_item *items;
	size_t count;
	const char *location; /* ";file;function;line;column;;", or NULL */
};

#endif
