/* Describes a CPU kernel's crash for people, with the debug information of the program's images. */
#ifndef OMR_CLIENT_RUNTIME_DEBUG_CRASH_REPORT_H
#define OMR_CLIENT_RUNTIME_DEBUG_CRASH_REPORT_H

#include "core/image/identify.h"
#include "core/util/text.h"
#include "proto/device.pb-c.h"

/* Returns the image with that id, or NULL. */
typedef const struct omr_image_identity *omr_find_image(uint32_t id, const void *context);

/* Returns lines that follow the report of the signal. Each begins with a newline. Uses no heap. */
struct omr_text omr_crash_report(const Omr__Crash *crash, omr_find_image *find_image,
				 const void *context);

#endif
