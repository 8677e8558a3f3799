/*
 * Finds which functions of a cubin may print, and which may use LLVM's RPC client.
 *
 * Each function has a section of its own, whose relocations name all that it calls or takes the
 * address of. A function prints if it calls the driver's vprintf, or any other import that is not
 * known to be silent. A wrong "no" would reorder a program's output or hang its kernel, so every
 * doubt counts as yes.
 */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "core/image/gpu_internal.h"

/* These are the relocation types of a call instruction, from sm_70 and from sm_90. */
enum {
	CALL_47 = 0x3a,
	CALL_55 = 0x4b,
};

/* Lists how the format strings of `assert` and of the device runtime's diagnostics begin. */
static const char *const diagnostics[] = {
	"%s:%u: %s: Assertion `%s` failed.", "%s:%u: %s: Assertion %s (`%s`) failed.",
	"Too many arguments in kmp_invoke",  "Shared memory stack full, fallback",
	"nullptr returned by malloc!",
};

/* Matches the driver's functions that print nothing, or print only before a trap. */
#define SILENT_IMPORTS "@(malloc|free|__assertfail|__cuda_syscall_aligned_malloc)"

/* Records a section's use of a function in another section. */
struct reference {
	size_t from;
	size_t next;  /* the previous reference to that function, plus 1; or 0 */
	bool escapes; /* the address may reach another kernel */
};

struct graph {
	Elf *elf;
	const struct omr_elf_section *symbols;
	size_t section_count;
	uint8_t *effects;	/* by section */
	size_t *last_reference; /* by section: a position in `references`, plus 1; or 0 */
	OMR_ARRAY(struct reference) references;
};

/* Returns the bit for the entry of `diagnostics` that the symbol holds, or 0 if it holds none. */
static unsigned diagnostic_bit(Elf *elf, const struct omr_elf_symbol *symbol)
{
	const char *text = omr_elf_symbol_bytes(elf, symbol);

	for (size_t i = 0; text && i < OMR_LENGTH(diagnostics); i++)
		if (symbol->entry.st_size >= strlen(diagnostics[i]) &&
		    memcmp(text, diagnostics[i], strlen(diagnostics[i])) == 0)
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

/* Returns true if other kernels may get the address. A parallel region's stays in its kernel. */
static bool escapes(const struct omr_elf_symbol *function, uint64_t relocation)
{
	return relocation != CALL_47 && relocation != CALL_55 &&
	       !strstr(function->name, "_omp_outlined") && !strstr(function->name, "omp_par");
}

struct call_summary {
	unsigned calls;	      /* the number of calls to imports that may print */
	unsigned diagnostics; /* a bit for each diagnostic whose text the function uses */
	bool in_runtime;
};

/* Returns true if the symbol is code, which a relocation may name by function, label or section. */
static bool is_code(Elf *elf, const struct omr_elf_symbol *symbol)
{
	struct omr_elf_section section;

	return GELF_ST_TYPE(symbol->entry.st_info) == STT_FUNC ||
	       (omr_elf_section_at(elf, symbol->entry.st_shndx, &section) &&
		(section.header.sh_flags & SHF_EXECINSTR));
}

static bool read_relocations(struct graph *graph, const struct omr_elf_section *table,
			     struct call_summary *summary, struct omr_error *err)
{
	struct omr_elf_symbol symbol;
	uint64_t info;

	summary->in_runtime =
		strstr(table->name, ".text._ZN4ompx") || strstr(table->name, ".text.__kmpc_");
	for (int i = 0; relocation_at(table, i, &info); i++) {
		size_t from = table->header.sh_info, to;

		if (!omr_elf_symbol_at(graph->elf, graph->symbols, GELF_R_SYM(info), &symbol) ||
		    symbol.entry.st_shndx >= graph->section_count)
			continue;
		to = symbol.entry.st_shndx;
		if (!is_code(graph->elf, &symbol)) {
			summary->diagnostics |= diagnostic_bit(graph->elf, &symbol);
			if (omr_is_rpc_client(symbol.name))
				graph->effects[from] |= OMR_EFFECT_USES_RPC;
		} else if (to == SHN_UNDEF) {
			summary->calls += fnmatch(SILENT_IMPORTS, symbol.name, FNM_EXTMATCH) != 0;
		} else if (to != from) {
			struct reference reference = {from, graph->last_reference[to],
						      escapes(&symbol, GELF_R_TYPE(info))};

			if (!omr_array_push(&graph->references, reference, err))
				return false;
			graph->last_reference[to] = graph->references.count;
		}
	}
	return true;
}

/* A function of the device runtime may print one diagnostic from several calls, so it is exempt. */
static bool prints_more_than_diagnostics(const struct call_summary *summary)
{
	return summary->calls > (unsigned)__builtin_popcount(summary->diagnostics) &&
	       !(summary->in_runtime && summary->diagnostics);
}

static bool read_graph(struct graph *graph, struct omr_error *err)
{
	struct call_summary *summaries = calloc(graph->section_count, sizeof(*summaries));
	struct omr_elf_section table = {0}, relocated;
	bool ok = summaries || omr_fail_memory(err);

	while (ok && omr_elf_next_section(graph->elf, &table))
		if (omr_elf_section_at(graph->elf, table.header.sh_info, &relocated) &&
		    (relocated.header.sh_flags & SHF_ALLOC))
			ok = read_relocations(graph, &table, &summaries[relocated.index], err);
	for (size_t i = 0; ok && i < graph->section_count; i++)
		if (prints_more_than_diagnostics(&summaries[i]))
			graph->effects[i] |= OMR_EFFECT_PRINTS;
	free(summaries);
	return ok;
}

/*
 * Gives an effect to every function that leads to one that has it, or to every section if the
 * address of such a function escapes. `pending` has room for every section.
 */
static void propagate(struct graph *graph, uint8_t effect, size_t *pending)
{
	bool escaped = false;
	size_t count = 0;

	for (size_t i = 0; i < graph->section_count; i++)
		if (graph->effects[i] & effect)
			pending[count++] = i;
	while (count)
		for (size_t at = graph->last_reference[pending[--count]]; at;) {
			const struct reference *reference = &graph->references.at[at - 1];

			escaped |= reference->escapes;
			if (!(graph->effects[reference->from] & effect))
				pending[count++] = reference->from;
			graph->effects[reference->from] |= effect;
			at = reference->next;
		}
	for (size_t i = 0; escaped && i < graph->section_count; i++)
		graph->effects[i] |= effect;
}

bool omr_cubin_find_effects(Elf *elf, const struct omr_elf_section *symbols, uint8_t **out,
			    struct omr_error *err)
{
	struct graph graph = {.elf = elf, .symbols = symbols};
	size_t *pending;
	bool ok;

	elf_getshdrnum(elf, &graph.section_count);
	graph.effects = calloc(graph.section_count, sizeof(*graph.effects));
	graph.last_reference = calloc(graph.section_count, sizeof(*graph.last_reference));
	pending = calloc(graph.section_count, sizeof(*pending));
	ok = graph.effects && graph.last_reference && pending ? read_graph(&graph, err)
							      : omr_fail_memory(err);
	if (ok) {
		propagate(&graph, OMR_EFFECT_PRINTS, pending);
		propagate(&graph, OMR_EFFECT_USES_RPC, pending);
		*out = graph.effects;
	} else {
		free(graph.effects);
	}
	free(pending);
	free(graph.last_reference);
	free(graph.references.at);
	return ok;
}
