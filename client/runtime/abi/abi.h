/* Declares the structures that clang's code passes to libomptarget, in every supported layout. */
#ifndef OMR_CLIENT_RUNTIME_ABI_ABI_H
#define OMR_CLIENT_RUNTIME_ABI_ABI_H

#include <stdint.h>

#define OMR_ABI_DEFAULT_DEVICE (-1)
#define OMR_ABI_STRIDED (INT64_C(1) << 44)
#define OMR_ABI_MEMBER_SHIFT 48 /* a map type's bits from here up hold its parent's index + 1 */

enum {
	OMR_ABI_SNAPSHOT_ARGUMENTS = 4, /* only unreleased versions of clang 23 pass these */
	OMR_ABI_NEWEST_ARGUMENTS = 5,	/* their last item stands for the implicit argument */
	OMR_ABI_NOWAIT = 1,
	OMR_ABI_FALLBACK_SHIFT =
		2, /* two bits of the flags say what replaces dynamic shared memory */
	OMR_ABI_REQUIRES_SHARED_MEMORY = 8,
	/* A launch returns this to have the compiler's code run the region on the host. */
	OMR_ABI_RUN_ON_HOST = -1,
};

struct omr_abi_location {
	int32_t reserved[4];
	const char *text;
};

static inline const char *omr_abi_location_text(const struct omr_abi_location *location)
{
	return location ? location->text : 0;
}

enum omr_abi_entry_flag {
	OMR_ABI_CONSTRUCTOR = 0x2,
	OMR_ABI_DESTRUCTOR = 0x4,
	OMR_ABI_INDIRECT = 0x8,
	OMR_ABI_REQUIRES = 0x10,
	OMR_ABI_VIRTUAL_TABLE = 0x20,
};

/* One offloaded symbol, in the layout of clang 19 and older. */
struct omr_abi_short_entry {
	void *address;
	const char *name;
	uint64_t size;
	uint32_t flags, data;
};

/* One offloaded symbol, in the layout of clang 20 and newer. */
struct omr_abi_entry {
	uint64_t zero;
	uint16_t version, language;
	uint32_t flags;
	void *address;
	const char *name;
	uint64_t size, data;
	void *auxiliary;
};

struct omr_abi_image {
	const char *begin, *end;
	const void *entries, *entries_end;
};

/* Describes one executable or library: its images, and the offloaded symbols that they share. */
struct omr_abi_binary {
	int32_t image_count;
	const struct omr_abi_image *images;
	const char *entries, *entries_end;
};

typedef void omr_abi_mapper(void *handle, void *base, void *begin, int64_t size, int64_t type,
			    const char *name);

/* A construct's map items, as parallel arrays. `names` and `mappers` may be NULL. */
struct omr_abi_maps {
	uint32_t : 32; /* where a launch has its version */
	int32_t count;
	void **bases;
	void *const *begins;
	const int64_t *sizes, *types;
	const char *const *names;
	omr_abi_mapper *const *mappers;
};

struct omr_abi_arguments {
	union {
		uint32_t version;
		struct omr_abi_maps maps;
	};
	uint64_t trip_count;
	/* Version 1 of the struct ends here. */
	uint64_t flags;
	int32_t teams[3];
	uint32_t threads[3];
	uint32_t shared_memory;
};

/* A strided item's `begin` points to its dimensions, outermost first. The last is the element. */
struct omr_abi_dimension {
	uint64_t first, count, stride;
};

#endif
