/*
 * Finds the memory that kernels own, so that the program may copy it: their images' variables, and
 * the heap of an AMD GPU. CUDA keeps its heap to itself, and forbids copies from it.
 */
#include "plugins/gpu/module.h"

static bool lies_in(uint64_t address, uint64_t size, uint64_t begin, uint64_t length)
{
	return address - begin < length && size <= length - (address - begin);
}

static bool is_variable(const struct omr_elf_symbol *symbol)
{
	return GELF_ST_TYPE(symbol->entry.st_info) == STT_OBJECT &&
	       symbol->entry.st_shndx != SHN_UNDEF;
}

/* HSA finds only exported variables. The others keep their distance from those. */
static bool has_variable_at(const struct omr_gpu_module *module, uint64_t address, uint64_t size)
{
	bool keeps_layout = module->image.kind == OMR_IMAGE_AMD;
	uint64_t begin, length, base = 0;
	Elf *elf = module->image.elf;
	struct omr_elf_section table;
	struct omr_elf_symbol symbol;
	struct omr_error ignored;

	if (!omr_elf_section_of_type(elf, SHT_SYMTAB, &table))
		return false;
	for (size_t i = 1; omr_elf_symbol_at(elf, &table, i, &symbol); i++) {
		if (!is_variable(&symbol) || !omr_driver_find_variable(module->handle, symbol.name,
								       &begin, &length, &ignored))
			continue;
		if (lies_in(address, size, begin, length))
			return true;
		if (keeps_layout && length)
			base = begin - symbol.entry.st_value;
	}
	for (size_t i = 1; base && omr_elf_symbol_at(elf, &table, i, &symbol); i++)
		if (is_variable(&symbol) &&
		    lies_in(address, size, base + symbol.entry.st_value, symbol.entry.st_size))
			return true;
	return false;
}

bool omr_gpu_owns(uint64_t address, uint64_t size)
{
	const struct omr_gpu_module *module;

	LIST_FOREACH(module, &omr_gpu_modules, link) {
		for (size_t i = 0; i < module->allocations.count; i++)
			if (lies_in(address, size, module->allocations.at[i].address,
				    module->allocations.at[i].size))
				return true;
		if (has_variable_at(module, address, size))
			return true;
	}
	return false;
}
