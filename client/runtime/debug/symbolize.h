/* Asks the symbolizer program about an address. It uses no heap and takes no lock of ours. */
#ifndef OMR_CLIENT_RUNTIME_DEBUG_SYMBOLIZE_H
#define OMR_CLIENT_RUNTIME_DEBUG_SYMBOLIZE_H

#include <stdint.h>

#include "core/util/text.h"

/* Records the directory of the library's helpers. Until then, every answer is empty. */
void omr_symbolize_init(const char *directory);
/* Returns lines of "LOCATION<tab>FUNCTION" for an address in an open ELF file, innermost first. */
struct omr_text omr_symbolize(int file, uint64_t address);

#endif
