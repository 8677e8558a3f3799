/*
 * Rewrites clang's SPIR-V into what an OpenCL driver accepts. The passes:
 *
 * - replace one file's imported functions and variables with another file's definitions;
 * - put printf's formats in constant memory, and in OpenCL's dialect;
 * - keep PoCL from sharing one work-item's local variables with the others;
 * - add two kernels, since OpenCL offers no other way to reach a program's variables.
 */
#ifndef OMR_PLUGINS_SPIRV_REWRITE_REWRITE_H
#define OMR_PLUGINS_SPIRV_REWRITE_REWRITE_H

#include "core/image/spirv/module.h"

/* Names a kernel (global ulong *list) in which one work-item stores each variable's bounds. */
#define OMR_LOCATE_KERNEL "omp_remote_locate"
/* Names a kernel (global char *to, global char *from) in which work-item n copies byte n. */
#define OMR_COPY_KERNEL "omp_remote_copy"

typedef OMR_ARRAY(uint32_t) omr_spirv_words;

/* Rewrites a linked module into `out`. Adds the two kernels if `variables` lists any ids. */
bool omr_spirv_rewrite(const struct omr_spirv_module *module, const omr_spirv_words *variables,
		       omr_spirv_words *out, struct omr_error *err);

#endif
