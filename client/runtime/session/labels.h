/* Numbers the names and locations in requests, so that a device is sent each text only once. */
#ifndef OMR_CLIENT_RUNTIME_SESSION_LABELS_H
#define OMR_CLIENT_RUNTIME_SESSION_LABELS_H

#include "core/util/error.h"
#include "core/util/ranges.h"

/* Numbers one device's names and locations. Zeroed is empty. The caller does any locking. */
struct omr_labels {
	void *by_text; /* a tree for tsearch() */
	struct omr_ranges by_address;
	uint32_t count;
};

/* Finds or assigns the text's number, from 1. The text must not change until it is forgotten. */
bool omr_labels_number(struct omr_labels *labels, const char *text, uint32_t *number,
		       struct omr_error *err);
/* Forgets the texts' addresses. Call it when a library is unloaded, as others may reuse them. */
void omr_labels_forget_addresses(struct omr_labels *labels);

#endif
