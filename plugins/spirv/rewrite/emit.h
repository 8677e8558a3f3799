/* What the edits share: a place for new instructions. After a failure, adding does nothing. */
#ifndef OMR_PLUGINS_SPIRV_REWRITE_EMIT_H
#define OMR_PLUGINS_SPIRV_REWRITE_EMIT_H

#include "plugins/spirv/rewrite/rewrite.h"

struct omr_rewriter {
	const struct omr_spirv_module *module;
	struct omr_error *err;
	bool failed;
	uint32_t bound;

	/* Each goes at the end of its part of the module. */
	omr_spirv_words entry_points, decorations, globals, functions;

	uint32_t byte, word, address; /* the integer types of 8, 32 and 64 bits */

	uint32_t *formats;	  /* by id: its counterpart in constant memory, or 0 */
	uint32_t format_type;	  /* of those */
	uint32_t characters[256]; /* the constants made so far */

	uint32_t local_type;	/* a pointer to a local byte */
	omr_spirv_words locals; /* the variables of the function in hand */
	size_t locals_read, blocks;
};

void omr_emit_words(struct omr_rewriter *rewriter, omr_spirv_words *to, const uint32_t *words,
		    size_t count);
/* Gives the instruction that starts at that index its length, which runs to the end. */
void omr_emit_end(struct omr_rewriter *rewriter, omr_spirv_words *to, size_t start);
/* words[0] is the opcode alone. */
void omr_emit_instruction(struct omr_rewriter *rewriter, omr_spirv_words *to, const uint32_t *words,
			  size_t count);

#define OMR_WORDS(...) \
	(const uint32_t[]){__VA_ARGS__}, OMR_LENGTH(((const uint32_t[]){__VA_ARGS__}))
#define omr_emit(rewriter, to, ...) omr_emit_instruction(rewriter, to, OMR_WORDS(__VA_ARGS__))

/* Likewise, with a text of at most 63 bytes after the words. */
void omr_emit_named_words(struct omr_rewriter *rewriter, omr_spirv_words *to, const char *text,
			  const uint32_t *words, size_t count);
#define omr_emit_named(rewriter, to, text, ...) \
	omr_emit_named_words(rewriter, to, text, OMR_WORDS(__VA_ARGS__))

/* These take the opcode and the operands but for the result, which they return. */
uint32_t omr_emit_type_words(struct omr_rewriter *rewriter, const uint32_t *words, size_t count);
uint32_t omr_emit_value_words(struct omr_rewriter *rewriter, omr_spirv_words *to,
			      const uint32_t *words, size_t count);

/* SPIR-V forbids declaring a type twice, so this first looks for it. */
#define omr_emit_type(rewriter, ...) omr_emit_type_words(rewriter, OMR_WORDS(__VA_ARGS__))
#define omr_emit_value(rewriter, to, ...) omr_emit_value_words(rewriter, to, OMR_WORDS(__VA_ARGS__))

/* Fills in `formats` for the format of every printf. */
void omr_rewrite_formats(struct omr_rewriter *rewriter);
/* After an instruction is copied: redirects a printf, or repeats a choice between formats. */
void omr_rewrite_format_use(struct omr_rewriter *rewriter, omr_spirv_words *to,
			    struct omr_instruction instruction);

/* Before an instruction is copied: keeps local variables apart for each work-item. */
void omr_rewrite_locals(struct omr_rewriter *rewriter, omr_spirv_words *to,
			struct omr_instruction instruction);

void omr_rewrite_add_kernels(struct omr_rewriter *rewriter, const omr_spirv_words *variables);

#endif
