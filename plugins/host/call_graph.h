/*
 * Finds which functions of an x86_64 image may print or fork, from what each refers to.
 *
 * There is no disassembler here: anything that looks like a reference counts as one, so the result
 * errs only towards "may".
 */
#ifndef OMR_PLUGINS_HOST_CALL_GRAPH_H
#define OMR_PLUGINS_HOST_CALL_GRAPH_H

#include "core/image/elf.h"
#include "core/util/array.h"

enum omr_call_effect {
	OMR_CALL_PRINTS = 1,
	OMR_CALL_FORKS = 2, /* opens a parallel region */
	OMR_CALL_FORKS_TEAMS = 4,
};

struct omr_call_graph {
	OMR_ARRAY(struct omr_call_graph_node) nodes; /* all code and GOT slots, sorted by address */
	unsigned everywhere;	   /* effects that any function may have, through a pointer */
	const char *printing_call; /* what gives `everywhere` its OMR_CALL_PRINTS */
};

/* Analyses an image. `loaded` is its handle from dlopen, which tells where imports come from. */
bool omr_call_graph_build(struct omr_call_graph *graph, Elf *elf, void *loaded,
			  struct omr_error *err);
/* Returns the omr_call_effect bits of the function at an ELF address; all, if it is unknown. */
unsigned omr_call_graph_effects(const struct omr_call_graph *graph, uint64_t address);
/* Names a call by which that function may print, or returns NULL. The text lies in the image. */
const char *omr_call_graph_printing_call(const struct omr_call_graph *graph, uint64_t address);
void omr_call_graph_free(struct omr_call_graph *graph);

struct omr_import_info {
	unsigned effects; /* omr_call_effect bits of the code that uses the import */
	bool is_object;
};

/* Returns the effects of a function or object from outside the image. See libc_printers.c. */
struct omr_import_info omr_import_classify(void *loaded, const char *name);

#endif
