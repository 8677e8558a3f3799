/*
 * Turning clang's SPIR-V into what an OpenCL driver takes. The edits:
 *
 * - carry out the binding of one file's functions and variables to another's;
 * - put printf's formats in constant memory, and in OpenCL's dialect;
 * - keep PoCL from sharing one work-item's local variables with the others;
 * - add two kernels, since OpenCL offers no other way to reach a program's variables.
 */
#ifndef OMR_PLUGINS_SPIRV_REWRITE_REWRITE_H
#define OMR_PLUGINS_SPIRV_REWRITE_REWRITE_H

#include "core/image/spirv/module.h"

/* (global ulong *list): stores where each variable begins and ends. One work-item runs it. */
#define OMR_LOCATE_KERNEL "omp_remote_locate"
/* (global char *to, global char *from): each work-item copies the byte of its number. */
#define OMR_COPY_KERNEL "omp_remote_copy"

typedef OMR_ARRAY(uint32_t) omr_spirv_words;

/* The module has been bound. The kernels are added if any variables, which are ids, are given. */
bool omr_spirv_rewrite(const struct omr_spirv_module *module, const omr_spirv_words *variables,
		       omr_spirv_words *out, struct omr_error *err);

#endif
