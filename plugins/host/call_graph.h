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

enum omr_ability {
	OMR_PRINTS = 1,
	OMR_FORKS = 2, /* opens a parallel region */
};

struct omr_abilities {
	OMR_ARRAY(struct omr_node) nodes; /* all code, and the slots, by address */
	unsigned everywhere;		  /* what any function may do, through a pointer */
};

/* `loaded` is the image's handle from dlopen, which tells where its imports come from. */
bool omr_abilities_judge(struct omr_abilities *abilities, Elf *elf, void *loaded,
			 struct omr_error *err);
unsigned omr_abilities_of(const struct omr_abilities *abilities, uint64_t address);
void omr_abilities_free(struct omr_abilities *abilities);

struct omr_import {
	unsigned abilities; /* of code that uses it */
	bool is_object;
};

/* imports.c: judges a function or an object from outside the image. */
struct omr_import omr_import_judge(void *loaded, const char *name);

#endif
