#include "core/mapping/declare.h"

bool omr_table_declare_symbol(struct omr_table *table, uint32_t image,
			      const struct omr_declaration *symbol, struct omr_error *err)
{
	bool variable = symbol->kind == OMR_DECLARATION_VARIABLE;
	struct omr_range host = {.begin = symbol->host_address,
				 .end = symbol->host_address + (variable ? symbol->size : 1)};

	if (!variable && symbol->kind != OMR_DECLARATION_INDIRECT_FUNCTION)
		return true;
	return omr_table_declare(table, image, variable ? OMR_ORIGIN_DECLARED : OMR_ORIGIN_FUNCTION,
				 &host, symbol->device_address, symbol->name, err);
}
