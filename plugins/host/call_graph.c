#include "plugins/host/call_graph.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
	SLOT_SIZE = 8,
	STUB_SIZE = 16,
	DISPLACEMENT_SIZE = 4,
	LOAD_ADDRESS_SIZE = 7, /* of the whole instruction */
};

/* The bytes that can precede a reference. */
enum {
	CALL = 0xe8,
	JUMP = 0xe9,
	SHORT_JUMP = 0xeb,
	SHORT_BRANCH = 0x70, /* and the 15 after it */
	ESCAPE = 0x0f,
	BRANCH = 0x80,	    /* and the 15 after it; follows ESCAPE */
	SYSTEM_CALL = 0x05, /* after ESCAPE */
	INDIRECT = 0xff,
	CALL_OPERAND = 0x15, /* these two follow INDIRECT */
	JUMP_OPERAND = 0x25,
	LOAD_ADDRESS = 0x8d,
	OPERAND_MASK = 0xc7,
	RELATIVE_OPERAND = 0x05,
};

enum node_kind {
	FUNCTION,
	UNNAMED, /* code without a symbol, which may be several functions */
	STUB,	 /* of the procedure linkage table */
	SLOT,	 /* of the global offset table */
};

struct omr_call_graph_node {
	uint64_t address, size;
	enum node_kind kind;
	const uint8_t *code; /* NULL for a slot */
	bool stays_local;    /* code that takes its address hands it to no other kernel */
	bool escapes;	     /* its address is taken, so anything might call it */
	unsigned effects;
	const char *printing_call; /* what gives it OMR_CALL_PRINTS */
	size_t last_use;	   /* an index into the builder's `uses`, plus 1; or 0 */
};

/* One node's reference to another. */
struct use {
	struct omr_call_graph_node *user;
	size_t previous; /* the previous use of the same node, as in `last_use` */
};

struct graph_builder {
	struct omr_call_graph *graph;
	Elf *elf;
	void *loaded;
	OMR_ARRAY(struct use) uses;
	bool incomplete; /* some references cannot be seen */
	struct omr_error *err;
};

static int by_address(const void *left, const void *right)
{
	const struct omr_call_graph_node *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

static int by_containment(const void *key, const void *element)
{
	uint64_t address = *(const uint64_t *)key;
	const struct omr_call_graph_node *node = element;

	return address < node->address ? -1 : address - node->address >= node->size;
}

static struct omr_call_graph_node *node_containing(const struct omr_call_graph *graph,
						   uint64_t address)
{
	return omr_array_search(&graph->nodes, &address, by_containment);
}

/* Returns the node at the address if a function may begin there, and otherwise NULL. */
static struct omr_call_graph_node *node_at(const struct omr_call_graph *graph, uint64_t address)
{
	struct omr_call_graph_node *node = node_containing(graph, address);

	return node && (node->address == address || node->kind == UNNAMED) ? node : NULL;
}

static bool begins(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool add_functions(struct graph_builder *builder, const struct omr_elf_section *table)
{
	struct omr_elf_symbol symbol;

	for (size_t i = 1; omr_elf_symbol_at(builder->elf, table, i, &symbol); i++) {
		/* The compiler gives the address of an outlined region only to libomp. */
		struct omr_call_graph_node node = {symbol.entry.st_value, symbol.entry.st_size,
						   FUNCTION,
						   .stays_local = strstr(symbol.name, ".omp") ||
								  begins(symbol.name, "__omp_")};

		if (GELF_ST_TYPE(symbol.entry.st_info) == STT_FUNC && node.size &&
		    (node.code = omr_elf_symbol_bytes(builder->elf, &symbol)) &&
		    !omr_array_push(&builder->graph->nodes, node, builder->err))
			return false;
	}
	return true;
}

/* Adds a node for each of a section's stubs or slots, which have a fixed size but no symbols. */
static bool add_pieces(struct graph_builder *builder, const struct omr_elf_section *section,
		       enum node_kind kind)
{
	uint64_t size =
		kind == STUB && section->header.sh_entsize != SLOT_SIZE ? STUB_SIZE : SLOT_SIZE;

	for (uint64_t at = 0; section->data && at + size <= section->data->d_size; at += size) {
		struct omr_call_graph_node node = {
			section->header.sh_addr + at, size, kind,
			.code = kind == STUB ? (uint8_t *)section->data->d_buf + at : NULL};

		if (!omr_array_push(&builder->graph->nodes, node, builder->err))
			return false;
	}
	return true;
}

/* Sorts the nodes, and drops those that overlap an earlier one, as a function's alias does. */
static void sort_nodes(struct omr_call_graph *graph)
{
	struct omr_call_graph_node *nodes = graph->nodes.at;
	size_t last = 0;

	if (graph->nodes.count == 0)
		return;
	qsort(nodes, graph->nodes.count, sizeof(*nodes), by_address);
	for (size_t i = 1; i < graph->nodes.count; i++)
		if (nodes[i].address - nodes[last].address >= nodes[last].size)
			nodes[++last] = nodes[i];
	graph->nodes.count = last + 1;
}

/* Adds a node for each part of a section that the first `named` nodes leave out. */
static bool add_unnamed(struct graph_builder *builder, const struct omr_elf_section *section,
			size_t named)
{
	struct omr_call_graph *graph = builder->graph;
	uint64_t begin = section->header.sh_addr, size = section->data->d_size, covered = 0;

	for (size_t i = 0; i <= named; i++) {
		uint64_t offset = i < named ? graph->nodes.at[i].address - begin : size;
		struct omr_call_graph_node node = {begin + covered, offset - covered, UNNAMED,
						   .code = (uint8_t *)section->data->d_buf +
							   omr_min(covered, size)};

		if (offset > size)
			continue;
		if (offset > covered && !omr_array_push(&graph->nodes, node, builder->err))
			return false;
		if (i < named)
			covered = offset + graph->nodes.at[i].size;
	}
	return true;
}

/* Creates the nodes, so that every byte of code is in one. */
static bool collect_nodes(struct graph_builder *builder)
{
	struct omr_elf_section section = {0};
	bool ok = true;
	size_t named;

	while (ok && omr_elf_next_section(builder->elf, &section))
		if (section.header.sh_type == SHT_SYMTAB)
			ok = add_functions(builder, &section);
		else if (begins(section.name, ".plt") || begins(section.name, ".got"))
			ok = add_pieces(builder, &section,
					begins(section.name, ".plt") ? STUB : SLOT);
	sort_nodes(builder->graph);
	named = builder->graph->nodes.count;
	for (section.index = 0; ok && omr_elf_next_section(builder->elf, &section);)
		if ((section.header.sh_flags & SHF_EXECINSTR) && section.data)
			ok = add_unnamed(builder, &section, named);
	sort_nodes(builder->graph);
	return ok;
}

/* Records a reference. `from` is NULL for data, and `to` for an address that has no node. */
static bool refer(struct graph_builder *builder, struct omr_call_graph_node *from,
		  struct omr_call_graph_node *to, bool calls)
{
	if (!to)
		return true;
	to->escapes |= !calls && !(from && to->stays_local);
	if (!from || from == to)
		return true;
	if (!omr_array_push(&builder->uses, ((struct use){from, to->last_use}), builder->err))
		return false;
	to->last_use = builder->uses.count;
	return true;
}

/* Returns the node that the four bytes at that offset lead to, if they are a displacement. */
static struct omr_call_graph_node *follow(struct graph_builder *builder,
					  const struct omr_call_graph_node *node, uint64_t at,
					  bool *calls)
{
	uint8_t last = node->code[at - 1], before = at > 1 ? node->code[at - 2] : 0;
	struct omr_call_graph_node *to;
	int32_t distance;
	uint64_t target;

	memcpy(&distance, node->code + at, sizeof(distance));
	target = node->address + at + DISPLACEMENT_SIZE + (uint64_t)distance;
	*calls = last == CALL || last == JUMP || (before == ESCAPE && (last & 0xf0) == BRANCH);
	if (*calls)
		return node_containing(builder->graph, target);
	if ((last & OPERAND_MASK) != RELATIVE_OPERAND)
		return NULL;
	if (before == LOAD_ADDRESS) {
		/* With -mcmodel=large, code takes its own address and adds offsets to that. */
		builder->incomplete |= distance == -LOAD_ADDRESS_SIZE;
		return node_at(builder->graph, target);
	}
	/* Any instruction may read a slot, and one more byte of it may follow the displacement. */
	*calls = before == INDIRECT && (last == CALL_OPERAND || last == JUMP_OPERAND);
	to = node_at(builder->graph, target + target % 2);
	return to && to->kind == SLOT ? to : NULL;
}

/* Returns true for the bytes of `syscall`, unless what follows makes them a small number. */
static bool is_system_call(const struct omr_call_graph_node *node, uint64_t at)
{
	const uint8_t *code = node->code + at;

	return code[-1] == ESCAPE && code[0] == SYSTEM_CALL &&
	       !(at + 2 < node->size && code[1] == code[2] && (code[1] == 0 || code[1] == 0xff));
}

static bool scan_code(struct graph_builder *builder, struct omr_call_graph_node *node)
{
	uint64_t displacement_end = 0;
	bool ok = true, calls;

	for (uint64_t at = 1; ok && at < node->size; at++) {
		uint8_t last = node->code[at - 1];
		uint64_t nearby = node->address + at + 1 + (uint64_t)(int8_t)node->code[at];
		struct omr_call_graph_node *to;

		if (node->kind != STUB && (last == SHORT_JUMP || (last & 0xf0) == SHORT_BRANCH))
			ok = refer(builder, node, node_at(builder->graph, nearby), true);
		if (node->kind != STUB && at > displacement_end && is_system_call(node, at)) {
			node->effects |= OMR_CALL_PRINTS;
			node->printing_call = "syscall";
		}
		if (ok && at + DISPLACEMENT_SIZE <= node->size &&
		    (to = follow(builder, node, at, &calls))) {
			ok = refer(builder, node, to, calls);
			displacement_end = at + DISPLACEMENT_SIZE;
		}
	}
	return ok;
}

/* Returns true if the address is in a table of functions that only the loader or worker calls. */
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

static void add_import(struct graph_builder *builder, struct omr_call_graph_node *slot,
		       const char *name)
{
	struct omr_import_info import = omr_import_classify(builder->loaded, name);

	if (import.effects & OMR_CALL_PRINTS)
		*(slot ? &slot->printing_call : &builder->graph->printing_call) = name;
	if (!slot) {
		builder->graph->everywhere |= import.effects;
		return;
	}
	slot->effects |= import.effects;
	slot->stays_local = import.is_object;
}

static bool scan_relocation(struct graph_builder *builder, const struct omr_elf_section *symbols,
			    const GElf_Rela *relocation)
{
	struct omr_call_graph_node *slot = node_containing(builder->graph, relocation->r_offset),
				   *to;
	struct omr_elf_symbol symbol = {0};
	size_t index = GELF_R_SYM(relocation->r_info);

	if (index && !omr_elf_symbol_at(builder->elf, symbols, index, &symbol))
		return omr_fail(builder->err, OMR_ERR_INVALID, "a relocation names no symbol");
	if (slot && slot->kind != SLOT)
		slot = NULL;
	if (index && symbol.entry.st_shndx == SHN_UNDEF) {
		add_import(builder, slot, symbol.name);
		return true;
	}
	to = node_containing(builder->graph,
			     symbol.entry.st_value + (uint64_t)relocation->r_addend);
	if (!to || (!slot && is_in_runtime_table(builder->elf, relocation->r_offset)))
		return true;
	if (slot)
		slot->stays_local = to->stays_local;
	return refer(builder, slot, to, slot != NULL);
}

static bool scan_relocations(struct graph_builder *builder)
{
	struct omr_elf_section section = {0}, symbols;
	GElf_Rela relocation;

	while (omr_elf_next_section(builder->elf, &section)) {
		if (section.header.sh_type != SHT_RELA || !section.data ||
		    !omr_elf_section_at(builder->elf, section.header.sh_link, &symbols))
			continue;
		for (int i = 0; i < INT_MAX && gelf_getrela(section.data, i, &relocation); i++)
			if (!scan_relocation(builder, &symbols, &relocation))
				return false;
	}
	return true;
}

/* Gives each node the effects of all the nodes that it can reach. */
static bool propagate(struct graph_builder *builder)
{
	struct omr_call_graph *graph = builder->graph;
	OMR_ARRAY(struct omr_call_graph_node *) changed = {0};
	bool ok = true;

	if (builder->uses.count == 0)
		return true;
	for (size_t i = 0; ok && i < graph->nodes.count; i++)
		if (graph->nodes.at[i].effects)
			ok = omr_array_push(&changed, &graph->nodes.at[i], builder->err);
	while (ok && changed.count) {
		const struct omr_call_graph_node *used = changed.at[--changed.count];

		for (size_t at = used->last_use; ok && at; at = builder->uses.at[at - 1].previous) {
			struct omr_call_graph_node *user = builder->uses.at[at - 1].user;

			if (used->effects & ~user->effects)
				ok = omr_array_push(&changed, user, builder->err);
			user->effects |= used->effects;
			if (!user->printing_call)
				user->printing_call = used->printing_call;
		}
	}
	free(changed.at);
	return ok;
}

static void find_what_any_function_may_do(const struct graph_builder *builder)
{
	struct omr_call_graph *graph = builder->graph;
	struct omr_elf_section packed;
	bool incomplete =
		builder->incomplete || omr_elf_section_named(builder->elf, ".relr.dyn", &packed);

	for (size_t i = 0; i < graph->nodes.count; i++) {
		const struct omr_call_graph_node *node = &graph->nodes.at[i];

		if (!incomplete && !node->escapes)
			continue;
		graph->everywhere |= node->effects;
		if (!graph->printing_call)
			graph->printing_call = node->printing_call;
	}
}

bool omr_call_graph_build(struct omr_call_graph *graph, Elf *elf, void *loaded,
			  struct omr_error *err)
{
	struct graph_builder builder = {graph, elf, loaded, .err = err};
	bool ok;

	*graph = (struct omr_call_graph){0};
	ok = collect_nodes(&builder) && scan_relocations(&builder);
	for (size_t i = 0; ok && i < graph->nodes.count; i++)
		if (graph->nodes.at[i].code)
			ok = scan_code(&builder, &graph->nodes.at[i]);
	ok = ok && propagate(&builder);
	if (ok)
		find_what_any_function_may_do(&builder);
	else
		omr_call_graph_free(graph);
	free(builder.uses.at);
	return ok;
}

unsigned omr_call_graph_effects(const struct omr_call_graph *graph, uint64_t address)
{
	const struct omr_call_graph_node *node = node_containing(graph, address);

	return graph->everywhere | (node ? node->effects : OMR_CALL_PRINTS | OMR_CALL_FORKS);
}

const char *omr_call_graph_printing_call(const struct omr_call_graph *graph, uint64_t address)
{
	const struct omr_call_graph_node *node = node_containing(graph, address);

	if (!node)
		return "an unknown function";
	return node->printing_call ? node->printing_call : graph->printing_call;
}

void omr_call_graph_free(struct omr_call_graph *graph)
{
	free(graph->nodes.at);
}
