/*
 * Checks the text of a `target update`, which it reads from the program's source file.
 *
 * clang treats a subscript that it cannot evaluate as a whole dimension, and tells the library
 * nothing of it: m[0:8][k:1] arrives as m[0:8], even with -g. Only the source shows the difference.
 */
#ifndef OMR_CLIENT_RUNTIME_ABI_DIRECTIVE_TEXT_H
#define OMR_CLIENT_RUNTIME_ABI_DIRECTIVE_TEXT_H

#include "client/runtime/abi/abi.h"
#include "core/util/error.h"

/*
 * Fails if the source of the update at `location` names only a part of each row of some item.
 * Passes if the source cannot be found. Neither `location` nor `maps->names` may be NULL.
 */
bool omr_directive_text_check_rows(const char *location, const struct omr_abi_maps *maps,
				   struct omr_error *err);

#endif
