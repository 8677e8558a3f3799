/*
 * Built once for each soname of libomptarget, so that the loader looks for no other. A stub is an
 * ELF filter: the loader puts libomptarget-remote.so just ahead of it, and so never runs its code.
 *
 * The symbols are for a linker that checks another library's references. They are not their
 * version's defaults, so dlsym() does not find them.
 */
	.text

.macro	DECLARE name
	.globl	stub_\name
	.type	stub_\name, @function
	.symver	stub_\name, \name@VERS1.0
stub_\name:
.endm

#define OFFLOAD(name, ours) DECLARE name
#define PROBED(name, ours) DECLARE name
#define LIBOMP(name, ours)
#define JOIN(name)
#define CLOCK(name)
#include "client/runtime/preload/exports.def"
	ud2

	.section .note.GNU-stack, "", @progbits
