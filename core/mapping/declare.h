/* Adds an image's `declare target` symbols to a table, alike in the mirror and on the server. */
#ifndef OMR_CORE_MAPPING_DECLARE_H
#define OMR_CORE_MAPPING_DECLARE_H

#include "core/mapping/table.h"

/* Lists the kinds of symbol that get an entry. The values are those of Symbol.Kind on the wire. */
enum omr_declaration_kind {
	OMR_DECLARATION_VARIABLE = 1,
	OMR_DECLARATION_INDIRECT_FUNCTION = 2,
};

struct omr_declaration {
	unsigned kind; /* any Symbol.Kind */
	uint64_t host_address, size;
	/* A mirror has neither the device address nor the name. */
	uint64_t device_address;
	const char *name;
};

/* Adds a variable or an indirect function to the table. Ignores the other kinds of symbol. */
bool omr_table_declare_symbol(struct omr_table *table, uint32_t image,
			      const struct omr_declaration *symbol, struct omr_error *err);

#endif
