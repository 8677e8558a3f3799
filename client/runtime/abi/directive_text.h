/*
 * The text of a `target update`, read from the program's source file.
 *
 * clang takes a subscript that it cannot evaluate for a whole dimension, and then tells the runtime
 * nothing of it: m[0:8][k:1] arrives as m[0:8], even with -g. Only the source shows the difference.
 */
#ifndef OMR_CLIENT_RUNTIME_ABI_DIRECTIVE_TEXT_H
#define OMR_CLIENT_RUNTIME_ABI_DIRECTIVE_TEXT_H

#include "client/runtime/abi/abi.h"
#include "core/util/error.h"

/*
 * Fails if the source of the update at `location` names only a part of each row of some item. It
 * passes if the source cannot be found. A directive that has passed is not read again.
 * This takes the session's lock itself.
 */
bool omr_directive_text_check_rows(const char *location, const struct omr_abi_maps *maps,
				   struct omr_error *err);

#endif
