#include "core/util/array.h"

#include <stdlib.h>
#include <string.h>

bool omr_array_grow(void *elements, size_t *capacity, size_t wanted, size_t element_size,
		    struct omr_error *err)
{
	size_t larger = omr_max(omr_max(wanted, 8), 2 * *capacity);
	void *storage;

	/* `elements` points to a pointer of any type, which only memcpy may touch. */
	memcpy(&storage, elements, sizeof(storage));
	storage = reallocarray(storage, larger, element_size);
	if (!storage)
		return omr_fail_memory(err);
	memcpy(elements, &storage, sizeof(storage));
	*capacity = larger;
	return true;
}
