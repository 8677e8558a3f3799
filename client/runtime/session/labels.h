/* Numbers for the names and locations in requests, so that a device is sent each text once. */
#ifndef OMR_CLIENT_RUNTIME_SESSION_LABELS_H
#define OMR_CLIENT_RUNTIME_SESSION_LABELS_H

#include "core/util/error.h"
#include "core/util/ranges.h"

/* All zero is empty. The caller provides any locking. */
struct omr_labels {
	void *by_text; /* a tree for tsearch() */
	struct omr_ranges by_address;
	uint32_t count;
};

/* Numbers count from 1. The text must stay as it is until omr_labels_forget_addresses(). */
bool omr_labels_number(struct omr_labels *labels, const char *text, uint32_t *number,
		       struct omr_error *err);
/* For when a library is unloaded, since other texts may come to have its addresses. */
void omr_labels_forget_addresses(struct omr_labels *labels);

#endif
