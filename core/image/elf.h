/* Reading an untrusted 64-bit ELF image in memory, through libelf. */
#ifndef OMR_CORE_IMAGE_ELF_H
#define OMR_CORE_IMAGE_ELF_H

#include <gelf.h>
#include <stdint.h>

#include "core/util/error.h"

struct omr_elf_section {
	size_t index;
	const char *name;
	GElf_Shdr header;
	Elf_Data *data; /* NULL if the section has no bytes in the file */
};

struct omr_elf_symbol {
	const char *name;
	GElf_Sym entry;
};

/* The bytes must outlast the handle, which elf_end() frees. Nothing here writes to them. */
bool omr_elf_open(const void *image, size_t size, Elf **out, struct omr_error *err);

/* Each of these returns false if there is no such thing, or if it is malformed. */
bool omr_elf_section_at(Elf *elf, size_t index, struct omr_elf_section *section);
bool omr_elf_section_named(Elf *elf, const char *name, struct omr_elf_section *section);
bool omr_elf_section_of_type(Elf *elf, uint32_t type, struct omr_elf_section *section);
/* Steps through the sections. Start with a section that is all zero. */
bool omr_elf_next_section(Elf *elf, struct omr_elf_section *section);

bool omr_elf_symbol_at(Elf *elf, const struct omr_elf_section *table, size_t index,
		       struct omr_elf_symbol *symbol);
/* A defined symbol, from the full symbol table or else the dynamic one. */
bool omr_elf_symbol_named(Elf *elf, const char *name, struct omr_elf_symbol *symbol);
/* The symbol's st_size bytes in the file, or NULL. They may be unaligned. */
const void *omr_elf_symbol_bytes(Elf *elf, const struct omr_elf_symbol *symbol);

/* The major version of the clang that built the image, or 0 if the image does not say. */
unsigned omr_elf_clang_version(Elf *elf);

#endif
