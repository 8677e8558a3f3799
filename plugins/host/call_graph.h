/*
 * What each function of an x86_64 image may end up doing, judged from what it refers to.
 *
 * There is no disassembler here: anything that looks like a reference counts as
 * one, so the judgement errs only towards "may".
 */
#ifndef OMR_PLUGINS_HOST_CALL_GRAPH_H
#define OMR_PLUGINS_HOST_CALL_GRAPH_H

#include "core/image/elf.h"
#include "core/util/array.h"

enum omr_call_effect {
	OMR_CALL_PRINTS = 1,
	OMR_CALL_FORKS = 2, /* opens a parallel region */
};

struct omr_call_graph {
	OMR_ARRAY(struct omr_call_graph_node) nodes; /* all code, and the slots, by address */
	unsigned everywhere; /* what any function may do, through a pointer */
};

/* `loaded` is the image's handle from dlopen, which tells where its imports come from. */
bool omr_call_graph_build(struct omr_call_graph *abilities, Elf *elf, void *loaded,
			  struct omr_error *err);
unsigned omr_call_graph_effects(const struct omr_call_graph *abilities, uint64_t address);
void omr_call_graph_free(struct omr_call_graph *abilities);

struct omr_import_info {
	unsigned abilities; /* of code that uses it */
	bool is_object;
};

/* imports.c: judges a function or an object from outside the image. */
struct omr_import_info omr_import_classify(void *loaded, const char *name);

#endif
