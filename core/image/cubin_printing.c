/*
 * Which functions of a cubin may print.
 *
 * Each function has a section of its own, whose relocations name all that it
 * calls or takes the address of. All output is a call of the driver's vprintf.
 * A wrong "no" would reorder a program's output and a wrong "yes" costs only a
 * wait, so every doubt counts as yes.
 */
#include <stdlib.h>
#include <string.h>

#include "core/image/vendors.h"

/* The relocations of a call instruction, from sm_70 and from sm_90. */
enum {
	CALL_47 = 0x3a,
	CALL_55 = 0x4b,
};

/* How the formats of `assert` and of the device runtime's own complaints begin. */
static const char *const complaints[] = {
	"%s:%u: %s: Assertion `%s` failed.", "%s:%u: %s: Assertion %s (`%s`) failed.",
	"Too many arguments in kmp_invoke",  "Shared memory stack full, fallback",
	"nullptr returned by malloc!",
};

struct reference {
	size_t from, to; /* sections */
	bool escapes;	 /* the address may reach another kernel */
};

struct graph {
	Elf *elf;
	const struct omr_elf_section *symbols;
	size_t section_count;
	bool *prints;
	OMR_ARRAY(struct reference) references;
};

/* One bit for each complaint; 0 if the symbol is something else. */
static unsigned complaint_bit(Elf *elf, const struct omr_elf_symbol *symbol)
{
	const char *text = omr_elf_symbol_bytes(elf, symbol);

	for (size_t i = 0; text && i < OMR_LENGTH(complaints); i++)
		if (symbol->entry.st_size >= strlen(complaints[i]) &&
		    memcmp(text, complaints[i], strlen(complaints[i])) == 0)
			return 1u << i;
	return 0;
}

static bool relocation_at(const struct omr_elf_section *table, int index, uint64_t *info)
{
	GElf_Rela with_addend;
	GElf_Rel plain;

	if (table->header.sh_type == SHT_RELA && gelf_getrela(table->data, index, &with_addend))
		*info = with_addend.r_info;
	else if (table->header.sh_type == SHT_REL && gelf_getrel(table->data, index, &plain))
		*info = plain.r_info;
	else
		return false;
	return true;
}

/* The body of a parallel region is passed by address, but only within its own kernel. */
static bool escapes(const struct omr_elf_symbol *function, uint64_t relocation)
{
	return relocation != CALL_47 && relocation != CALL_55 &&
	       !strstr(function->name, "_omp_outlined");
}

struct tally {
	unsigned calls;	     /* of vprintf */
	unsigned complaints; /* the set of those whose text the function uses */
	bool in_runtime;
};

static bool read_relocations(struct graph *graph, const struct omr_elf_section *table,
			     struct tally *tally, struct omr_error *err)
{
	struct omr_elf_symbol symbol;
	uint64_t info;

	tally->in_runtime = strstr(table->name, ".text._ZN4ompx");
	for (int i = 0; relocation_at(table, i, &info); i++) {
		struct reference reference = {.from = table->header.sh_info};

		if (!omr_elf_symbol_at(graph->elf, graph->symbols, GELF_R_SYM(info), &symbol) ||
		    symbol.entry.st_shndx >= graph->section_count)
			continue;
		reference.to = symbol.entry.st_shndx;
		if (GELF_ST_TYPE(symbol.entry.st_info) != STT_FUNC) {
			tally->complaints |= complaint_bit(graph->elf, &symbol);
		} else if (reference.to == SHN_UNDEF) {
			tally->calls += strcmp(symbol.name, "vprintf") == 0;
		} else if (reference.to != reference.from) {
			reference.escapes = escapes(&symbol, GELF_R_TYPE(info));
			if (!omr_array_push(&graph->references, reference, err))
				return false;
		}
	}
	return true;
}

/* The runtime's own functions, in its namespace, may make one complaint in several places. */
static bool says_more_than_complaints(const struct tally *tally)
{
	return tally->calls > (unsigned)__builtin_popcount(tally->complaints) &&
	       !(tally->in_runtime && tally->complaints);
}

static bool read_graph(struct graph *graph, struct omr_error *err)
{
	struct tally *tallies = calloc(graph->section_count, sizeof(*tallies));
	struct omr_elf_section table = {0}, subject;
	bool ok = tallies || omr_fail_memory(err);

	while (ok && omr_elf_next_section(graph->elf, &table))
		if (omr_elf_section_at(graph->elf, table.header.sh_info, &subject) &&
		    (subject.header.sh_flags & SHF_ALLOC))
			ok = read_relocations(graph, &table, &tallies[subject.index], err);
	for (size_t i = 0; ok && i < graph->section_count; i++)
		graph->prints[i] = says_more_than_complaints(&tallies[i]);
	free(tallies);
	return ok;
}

/* Passes "prints" up one level of callers. Returns whether anything changed. */
static bool spread(struct graph *graph)
{
	bool changed = false;

	for (size_t i = 0; i < graph->references.count; i++) {
		const struct reference *reference = &graph->references.at[i];

		if (!graph->prints[reference->to])
			continue;
		if (reference->escapes) {
			memset(graph->prints, true, graph->section_count);
			return false;
		}
		changed |= !graph->prints[reference->from];
		graph->prints[reference->from] = true;
	}
	return changed;
}

bool omr_cubin_find_printing(Elf *elf, const struct omr_elf_section *symbols, bool **out,
			     struct omr_error *err)
{
	struct graph graph = {.elf = elf, .symbols = symbols};
	bool ok;

	elf_getshdrnum(elf, &graph.section_count);
	graph.prints = calloc(graph.section_count, sizeof(*graph.prints));
	ok = graph.prints ? read_graph(&graph, err) : omr_fail_memory(err);
	while (ok && spread(&graph))
		continue;
	free(graph.references.at);
	if (ok)
		*out = graph.prints;
	else
		free(graph.prints);
	return ok;
}
