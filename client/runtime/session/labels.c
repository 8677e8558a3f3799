#include "client/runtime/session/labels.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "core/util/array.h"

struct label {
	const char *text;
	uint32_t number;
	char copy[];
};

struct label_address {
	struct omr_range first_byte;
	uint32_t number;
};

static int compare_texts(const void *left, const void *right)
{
	return strcmp(((const struct label *)left)->text, ((const struct label *)right)->text);
}

/* Returns the text's label, adding one if needed, or NULL if memory runs out. */
static const struct label *find_or_add(struct omr_labels *labels, const char *text)
{
	struct label **known = (struct label **)tfind(&(struct label){.text = text},
						      &labels->by_text, compare_texts);
	size_t size = strlen(text) + 1;
	struct label *label;

	if (known)
		return *known;
	label = malloc(sizeof(*label) + size);
	if (!label)
		return NULL;
	label->text = memcpy(label->copy, text, size);
	if (!tsearch(label, &labels->by_text, compare_texts)) {
		free(label);
		return NULL;
	}
	label->number = ++labels->count;
	return label;
}

bool omr_labels_number(struct omr_labels *labels, const char *text, uint32_t *number,
		       struct omr_error *err)
{
	struct omr_range *known = omr_ranges_containing(&labels->by_address, (uintptr_t)text);
	const struct label *label;
	struct label_address *address;

	if (known) {
		*number = OMR_CONTAINER(known, struct label_address, first_byte)->number;
		return true;
	}
	label = find_or_add(labels, text);
	address = label ? malloc(sizeof(*address)) : NULL;
	if (!address)
		return omr_fail_memory(err);
	*address = (struct label_address){OMR_RANGE_KEY((uintptr_t)text), label->number};
	omr_ranges_insert(&labels->by_address, &address->first_byte);
	*number = label->number;
	return true;
}

void omr_labels_forget_addresses(struct omr_labels *labels)
{
	for (struct omr_range *range; (range = omr_ranges_from(&labels->by_address, 0));) {
		omr_ranges_remove(&labels->by_address, range);
		free(OMR_CONTAINER(range, struct label_address, first_byte));
	}
}
