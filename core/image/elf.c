#include "core/image/elf.h"

#include <limits.h>
#include <string.h>

#include "core/image/identify.h"
#include "core/util/clang_versions.h"

bool omr_elf_open(const void *image, size_t size, Elf **out, struct omr_error *err)
{
	GElf_Ehdr header;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_memory((char *)image, size);
	if (!elf || gelf_getclass(elf) != ELFCLASS64 || !gelf_getehdr(elf, &header) ||
	    header.e_ident[EI_DATA] != ELFDATA2LSB) {
		elf_end(elf);
		return omr_fail(err, OMR_ERR_INVALID,
				"the image is not a 64-bit ELF file; rebuild the program");
	}
	*out = elf;
	return true;
}

bool omr_elf_section_at(Elf *elf, size_t index, struct omr_elf_section *section)
{
	Elf_Scn *found = elf_getscn(elf, index);
	size_t names;

	if (!found || !gelf_getshdr(found, &section->header) || elf_getshdrstrndx(elf, &names))
		return false;
	section->index = index;
	section->name = elf_strptr(elf, names, section->header.sh_name);
	section->data = elf_getdata(found, NULL);
	if (section->data && !section->data->d_buf)
		section->data = NULL;
	return section->name;
}

bool omr_elf_next_section(Elf *elf, struct omr_elf_section *section)
{
	return omr_elf_section_at(elf, section->index + 1, section);
}

bool omr_elf_section_named(Elf *elf, const char *name, struct omr_elf_section *section)
{
	for (section->index = 0; omr_elf_next_section(elf, section);)
		if (strcmp(section->name, name) == 0)
			return true;
	return false;
}

bool omr_elf_section_of_type(Elf *elf, uint32_t type, struct omr_elf_section *section)
{
	for (section->index = 0; omr_elf_next_section(elf, section);)
		if (section->header.sh_type == type)
			return true;
	return false;
}

bool omr_elf_symbol_at(Elf *elf, const struct omr_elf_section *table, size_t index,
		       struct omr_elf_symbol *symbol)
{
	if (!table->data || index > INT_MAX ||
	    !gelf_getsym(table->data, (int)index, &symbol->entry))
		return false;
	symbol->name = elf_strptr(elf, table->header.sh_link, symbol->entry.st_name);
	return symbol->name;
}

bool omr_elf_symbol_named(Elf *elf, const char *name, struct omr_elf_symbol *symbol)
{
	struct omr_elf_section table;

	if (!omr_elf_section_of_type(elf, SHT_SYMTAB, &table) &&
	    !omr_elf_section_of_type(elf, SHT_DYNSYM, &table))
		return false;
	for (size_t i = 1; omr_elf_symbol_at(elf, &table, i, symbol); i++)
		if (symbol->entry.st_shndx != SHN_UNDEF && strcmp(symbol->name, name) == 0)
			return true;
	return false;
}

const void *omr_elf_symbol_bytes(Elf *elf, const struct omr_elf_symbol *symbol)
{
	struct omr_elf_section section;
	uint64_t offset;

	if (!omr_elf_section_at(elf, symbol->entry.st_shndx, &section) || !section.data)
		return NULL;
	offset = symbol->entry.st_value - section.header.sh_addr;
	if (offset > section.data->d_size || symbol->entry.st_size > section.data->d_size - offset)
		return NULL;
	return (const char *)section.data->d_buf + offset;
}

unsigned omr_elf_clang_version(Elf *elf)
{
	struct omr_elf_section comment;

	if (!omr_elf_section_named(elf, ".comment", &comment) || !comment.data)
		return 0;
	return omr_clang_version_in(comment.data->d_buf, comment.data->d_size);
}

bool omr_elf_check_clang_version(unsigned version, struct omr_error *err)
{
	return version <= OMR_NEWEST_CLANG ||
	       omr_fail(err, OMR_ERR_UNSUPPORTED,
			"the image was built by clang %u, which is newer than this server knows; "
			"upgrade omp-remote, or rebuild with " OMR_SUPPORTED_CLANGS,
			version);
}
