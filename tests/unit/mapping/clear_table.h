/* Empties a table between tests. The product never does: a table lasts as long as its process. */
#ifndef OMR_TESTS_UNIT_MAPPING_CLEAR_TABLE_H
#define OMR_TESTS_UNIT_MAPPING_CLEAR_TABLE_H

#include <stddef.h>

#include "core/mapping/table.h"

static inline void clear_table(struct omr_table *table)
{
	struct omr_entry *entry;

	while ((entry = omr_table_next(table, NULL)))
		omr_table_remove(table, entry);
}

#endif
