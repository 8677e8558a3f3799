/* Reads an untrusted 64-bit ELF image in memory, through libelf. */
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

/* Opens the image, which is never written and must outlast `*out`. Free `*out` with elf_end(). */
bool omr_elf_open(const void *image, size_t size, Elf **out, struct omr_error *err);

/* These find a section. They return false if it is missing or malformed. */
bool omr_elf_section_at(Elf *elf, size_t index, struct omr_elf_section *section);
bool omr_elf_section_named(Elf *elf, const char *name, struct omr_elf_section *section);
bool omr_elf_section_of_type(Elf *elf, uint32_t type, struct omr_elf_section *section);
/* Steps to the next section, or returns false if there is none. Start with a zeroed `section`. */
bool omr_elf_next_section(Elf *elf, struct omr_elf_section *section);

/* Reads symbol `index` of the table. Returns false if it is missing or malformed. */
bool omr_elf_symbol_at(Elf *elf, const struct omr_elf_section *table, size_t index,
		       struct omr_elf_symbol *symbol);
/* Finds a defined symbol in the full symbol table or, if there is none, in the dynamic one. */
bool omr_elf_symbol_named(Elf *elf, const char *name, struct omr_elf_symbol *symbol);
/* Returns the symbol's st_size bytes in the file, or NULL. They may be unaligned. */
const void *omr_elf_symbol_bytes(Elf *elf, const struct omr_elf_symbol *symbol);

/* Returns the major version of the clang that built the image, or 0 if the image does not say. */
unsigned omr_elf_clang_version(Elf *elf);
/* Fails if that version is newer than any whose images are known. */
bool omr_elf_check_clang_version(unsigned version, struct omr_error *err);

#endif
