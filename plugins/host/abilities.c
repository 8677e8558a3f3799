#include "plugins/host/abilities.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
	SLOT_SIZE = 8,
	STUB_SIZE = 16,
	DISPLACEMENT_SIZE = 4,
};

/* The bytes that can precede a reference. */
enum {
	CALL = 0xe8,
	JUMP = 0xe9,
	SHORT_JUMP = 0xeb,
	SHORT_BRANCH = 0x70, /* and the 15 after it */
	ESCAPE = 0x0f,
	BRANCH = 0x80, /* likewise, after ESCAPE */
	INDIRECT = 0xff,
	LOAD = 0x8b,
	LOAD_ADDRESS = 0x8d,
	OPERAND_MASK = 0xc7,
	RELATIVE_OPERAND = 0x05,
};

struct omr_node {
	uint64_t address, size;
	const uint8_t *code; /* NULL for a slot of the global offset table */
	bool outlined;	     /* by the compiler, which hands its address only to libomp */
	bool escapes;	     /* its address is taken, so anything might call it */
	unsigned abilities;
};

struct edge {
	struct omr_node *from, *to;
};

struct survey {
	struct omr_abilities *result;
	Elf *elf;
	void *loaded;
	OMR_ARRAY(struct edge) edges;
	struct omr_error *err;
};

static int by_address(const void *left, const void *right)
{
	const struct omr_node *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

static struct omr_node *node_at(const struct omr_abilities *abilities, uint64_t address)
{
	struct omr_node key = {.address = address};

	if (abilities->nodes.count == 0)
		return NULL;
	return bsearch(&key, abilities->nodes.at, abilities->nodes.count, sizeof(key), by_address);
}

static bool begins(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool add_functions(struct survey *survey, const struct omr_elf_section *table)
{
	struct omr_elf_symbol symbol;

	for (size_t i = 1; omr_elf_symbol_at(survey->elf, table, i, &symbol); i++) {
		struct omr_node node = {symbol.entry.st_value, symbol.entry.st_size,
					.outlined = strstr(symbol.name, ".omp") ||
						    strstr(symbol.name, "__omp_")};

		if (GELF_ST_TYPE(symbol.entry.st_info) == STT_FUNC && node.size &&
		    (node.code = omr_elf_symbol_bytes(survey->elf, &symbol)) &&
		    !omr_array_push(&survey->result->nodes, node, survey->err))
			return false;
	}
	return true;
}

/* The linker's stubs and slots have no symbols, but a fixed size. */
static bool add_pieces(struct survey *survey, const struct omr_elf_section *section, bool code)
{
	uint64_t size = code && section->header.sh_entsize != SLOT_SIZE ? STUB_SIZE : SLOT_SIZE;

	for (uint64_t at = 0; section->data && at + size <= section->data->d_size; at += size) {
		struct omr_node node = {section->header.sh_addr + at, size,
					.code = code ? (uint8_t *)section->data->d_buf + at : NULL};

		if (!omr_array_push(&survey->result->nodes, node, survey->err))
			return false;
	}
	return true;
}

static bool collect_nodes(struct survey *survey)
{
	struct omr_abilities *result = survey->result;
	struct omr_elf_section section = {0};
	bool ok = true;

	while (ok && omr_elf_next_section(survey->elf, &section))
		if (section.header.sh_type == SHT_SYMTAB)
			ok = add_functions(survey, &section);
		else if (begins(section.name, ".plt") || begins(section.name, ".got"))
			ok = add_pieces(survey, &section, begins(section.name, ".plt"));
	if (ok && result->nodes.count)
		qsort(result->nodes.at, result->nodes.count, sizeof(struct omr_node), by_address);
	return ok;
}

static bool refer(struct survey *survey, struct omr_node *from, uint64_t address, bool calls)
{
	struct edge edge = {from, node_at(survey->result, address)};

	if (!edge.to || edge.to == from)
		return true;
	edge.to->escapes |= !calls && !edge.to->outlined;
	return !from || omr_array_push(&survey->edges, edge, survey->err);
}

static bool scan_code(struct survey *survey, struct omr_node *node)
{
	const uint8_t *code = node->code;
	bool ok = true;

	for (uint64_t at = 1; ok && at < node->size; at++) {
		uint8_t last = code[at - 1], before = at > 1 ? code[at - 2] : 0;
		bool relative = (last & OPERAND_MASK) == RELATIVE_OPERAND;
		bool calls = last == CALL || last == JUMP || (relative && before == INDIRECT) ||
			     (before == ESCAPE && (last & 0xf0) == BRANCH);
		uint64_t here = node->address + at;
		int32_t distance;

		if (last == SHORT_JUMP || (last & 0xf0) == SHORT_BRANCH)
			ok = refer(survey, node, here + 1 + (uint64_t)(int8_t)code[at], true);
		if (at + DISPLACEMENT_SIZE > node->size ||
		    !(calls || (relative && (before == LOAD || before == LOAD_ADDRESS))))
			continue;
		memcpy(&distance, code + at, sizeof(distance));
		ok = ok &&
		     refer(survey, node, here + DISPLACEMENT_SIZE + (uint64_t)distance, calls);
	}
	return ok;
}

/* These tables point to functions that only the loader and the worker call. */
static bool is_in_runtime_table(Elf *elf, uint64_t address)
{
	struct omr_elf_section section = {0};

	while (omr_elf_next_section(elf, &section))
		if (address - section.header.sh_addr < section.header.sh_size &&
		    (section.header.sh_type == SHT_INIT_ARRAY ||
		     section.header.sh_type == SHT_FINI_ARRAY || strstr(section.name, "_entries")))
			return true;
	return false;
}

static bool scan_relocation(struct survey *survey, const struct omr_elf_section *symbols,
			    const GElf_Rela *relocation)
{
	struct omr_node *slot = node_at(survey->result, relocation->r_offset);
	struct omr_elf_symbol symbol = {0};
	size_t index = GELF_R_SYM(relocation->r_info);
	uint64_t target;

	if (index && !omr_elf_symbol_at(survey->elf, symbols, index, &symbol))
		return omr_fail(survey->err, OMR_INVALID, "a relocation names no symbol");
	if (index && symbol.entry.st_shndx == SHN_UNDEF) {
		*(slot ? &slot->abilities : &survey->result->everywhere) |=
			omr_abilities_of_import(survey->loaded, symbol.name);
		return true;
	}
	target = symbol.entry.st_value + (uint64_t)relocation->r_addend;
	if (!node_at(survey->result, target) ||
	    (!slot && is_in_runtime_table(survey->elf, relocation->r_offset)))
		return true;
	return refer(survey, slot, target, slot != NULL);
}

static bool scan_relocations(struct survey *survey)
{
	struct omr_elf_section section = {0}, symbols;
	GElf_Rela relocation;

	while (omr_elf_next_section(survey->elf, &section)) {
		if (section.header.sh_type != SHT_RELA || !section.data ||
		    !omr_elf_section_at(survey->elf, section.header.sh_link, &symbols))
			continue;
		for (int i = 0; i < INT_MAX && gelf_getrela(section.data, i, &relocation); i++)
			if (!scan_relocation(survey, &symbols, &relocation))
				return false;
	}
	return true;
}

static void propagate(struct survey *survey)
{
	struct omr_abilities *result = survey->result;
	struct omr_elf_section table;
	/* Without names for its functions, or with packed relocations, references go unseen. */
	bool blind = !omr_elf_section_of_type(survey->elf, SHT_SYMTAB, &table) ||
		     omr_elf_section_named(survey->elf, ".relr.dyn", &table);

	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = 0; i < survey->edges.count; i++) {
			const struct edge *edge = &survey->edges.at[i];

			changed |= (edge->to->abilities & ~edge->from->abilities) != 0;
			edge->from->abilities |= edge->to->abilities;
		}
	}
	for (size_t i = 0; i < result->nodes.count; i++)
		if (blind || result->nodes.at[i].escapes)
			result->everywhere |= result->nodes.at[i].abilities;
}

bool omr_abilities_judge(struct omr_abilities *abilities, Elf *elf, void *loaded,
			 struct omr_error *err)
{
	struct survey survey = {abilities, elf, loaded, .err = err};
	bool ok;

	*abilities = (struct omr_abilities){0};
	ok = collect_nodes(&survey) && scan_relocations(&survey);
	for (size_t i = 0; ok && i < abilities->nodes.count; i++)
		if (abilities->nodes.at[i].code)
			ok = scan_code(&survey, &abilities->nodes.at[i]);
	if (ok)
		propagate(&survey);
	else
		omr_abilities_free(abilities);
	free(survey.edges.at);
	return ok;
}

unsigned omr_abilities_of(const struct omr_abilities *abilities, uint64_t address)
{
	const struct omr_node *node = node_at(abilities, address);

	return abilities->everywhere | (node ? node->abilities : 0);
}

void omr_abilities_free(struct omr_abilities *abilities)
{
	free(abilities->nodes.at);
}
