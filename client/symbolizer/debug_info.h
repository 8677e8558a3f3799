/* Finds the functions and source lines of an address in an ELF file, with libdw. */
#ifndef OMR_CLIENT_SYMBOLIZER_DEBUG_INFO_H
#define OMR_CLIENT_SYMBOLIZER_DEBUG_INFO_H

#include <elfutils/libdwfl.h>

#include "core/util/source_location.h"

/* Holds one open file. A zeroed one has none. */
struct omr_debug_info {
	Dwfl *session;
	Dwfl_Module *module;
};

/* Either string is empty if the file does not say. */
struct omr_source_frame {
	struct omr_short_string function, location;
};

bool omr_debug_info_open(struct omr_debug_info *info, const char *path);
void omr_debug_info_close(struct omr_debug_info *info);
/* Describes the address, and then each call that it was inlined at. Returns the count, at least 1.
 */
size_t omr_debug_info_find(const struct omr_debug_info *info, uint64_t address,
			   struct omr_source_frame *frames, size_t room);

#endif
