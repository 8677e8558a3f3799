/* Loaded images, and what passes for running their kernels. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/fake_drivers/fake_driver.h"

/* What a relocated word holds is this, plus a number that tells its targets apart. */
#define RELOCATED 0xc0de00000000ull

static void relocate(Elf *elf, const struct omr_elf_symbol *symbol, char *bytes)
{
	struct omr_elf_section table = {0};
	GElf_Rela entry;

	while (omr_elf_next_section(elf, &table)) {
		/* A cubin's tables are for one section each; AMD's one is for all. */
		if (table.header.sh_type != SHT_RELA ||
		    (table.header.sh_info && table.header.sh_info != symbol->entry.st_shndx))
			continue;
		for (int i = 0; gelf_getrela(table.data, i, &entry); i++) {
			uint64_t offset = entry.r_offset - symbol->entry.st_value;
			uint64_t value = RELOCATED + (GELF_R_SYM(entry.r_info) << 20) +
					 (uint64_t)entry.r_addend;

			if (offset < symbol->entry.st_size)
				memcpy(bytes + offset, &value, sizeof(value));
		}
	}
}

static void add_variables(const struct module *module)
{
	struct omr_elf_section table;
	struct omr_elf_symbol symbol;

	omr_elf_section_of_type(module->elf, SHT_SYMTAB, &table);
	for (size_t i = 1; omr_elf_symbol_at(module->elf, &table, i, &symbol); i++) {
		const void *initial = omr_elf_symbol_bytes(module->elf, &symbol);
		struct region *region;

		if (GELF_ST_TYPE(symbol.entry.st_info) != STT_OBJECT || !symbol.entry.st_size ||
		    GELF_ST_BIND(symbol.entry.st_info) == STB_LOCAL)
			continue;
		region = add_region(IN_IMAGE, symbol.entry.st_size);
		region->module = module;
		region->name = symbol.name;
		if (initial)
			memcpy(region->bytes, initial, region->size);
		relocate(module->elf, &symbol, region->bytes);
	}
}

struct module *load_module(const void *image, unsigned machine)
{
	struct omr_error err;
	struct module *module;
	Elf64_Ehdr header;
	size_t size;

	memcpy(&header, image, sizeof(header));
	if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_machine != machine)
		return NULL;
	size = omr_max(header.e_shoff + (size_t)header.e_shnum * header.e_shentsize,
		       header.e_phoff + (size_t)header.e_phnum * header.e_phentsize);
	module = new_object(sizeof(*module));
	module->image = memcpy(zeroed(size), image, size);
	if (!omr_elf_open(module->image, size, &module->elf, &err))
		abort();
	add_variables(module);
	return module;
}

void unload_module(struct module *module)
{
	struct region *region;

	while ((region = next_variable(module, NULL)))
		remove_region(region);
	elf_end(module->elf);
	free(module->image);
	delete_object(module);
}

struct region *find_variable(const struct module *module, const char *name)
{
	struct region *region = NULL;

	while ((region = next_variable(module, region)) && strcmp(region->name, name) != 0)
		continue;
	return region;
}

static json_t *written_variables(const struct module *module)
{
	json_t *variables = json_object();

	for (struct region *region = NULL; (region = next_variable(module, region));)
		if (region->written)
			json_object_set_new(variables, region->name,
					    describe_words(region->bytes, region->size, 1));
	return variables;
}

static json_t *written_addresses(const struct module *module)
{
	json_t *addresses = json_object();

	for (struct region *region = NULL; (region = next_variable(module, region));)
		if (region->written)
			json_object_set_new(addresses, region->name,
					    json_integer((json_int_t)region->address));
	return addresses;
}

/* The one kernel that has an effect, so that tests can see its place among the copies. */
static void increment(const uint64_t *parameters)
{
	struct region *region = find_region(parameters[1], sizeof(uint64_t));

	if (region) {
		++*(uint64_t *)(region->bytes + (parameters[1] - region->address));
		region->blank = false;
	}
	rule(region, "a kernel's argument is not live device memory");
}

static uint64_t launches;

/* The first kernel is spared, since the library queues no more of it until it has been timed. */
bool ignores_queries(void)
{
	return setting("FAKE_IGNORE_QUERIES", 0) && launches > 0;
}

bool run_kernel(const struct module *module, const char *name, const void *parameters, size_t size,
		json_t *fields)
{

	stats.kernels_queued--;
	json_object_set_new(fields, "kernel", json_string(name));
	json_object_set_new(fields, "parameters", describe_words(parameters, size, 2));
	json_object_set_new(fields, "variables", written_variables(module));
	json_object_set_new(fields, "addresses", written_addresses(module));
	record("launch", fields);
	if (strstr(name, "_increment_l"))
		increment(parameters);
	launches++;
	if (launches > 1 || !ignores_queries())
		usleep((useconds_t)setting("FAKE_KERNEL_MILLISECONDS", 0) * 1000);
	while (launches == setting("FAKE_HANG_AT", 0))
		pause();
	return launches != setting("FAKE_FAULT_AT", 0);
}
