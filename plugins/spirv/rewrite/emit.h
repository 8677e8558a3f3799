/*
 * The state that the rewriting passes share, and their means to emit SPIR-V instructions. The first
 * failure sets `failed` and `err`; after that, emitting does nothing.
 */
#ifndef OMR_PLUGINS_SPIRV_REWRITE_EMIT_H
#define OMR_PLUGINS_SPIRV_REWRITE_EMIT_H

#include "plugins/spirv/rewrite/rewrite.h"

struct omr_rewriter {
	const struct omr_spirv_module *module;
	struct omr_error *err;
	bool failed;
	uint32_t bound;

	/* New instructions. Each list goes at the end of its section of the module. */
	omr_spirv_words entry_points, decorations, globals, functions;

	uint32_t byte, word, address; /* the integer types of 8, 32 and 64 bits */

	uint32_t *formats;	  /* for each format's id, its copy in constant memory, or 0 */
	uint32_t format_type;	  /* a pointer to a byte in constant memory */
	uint32_t characters[256]; /* by value: the byte's constant, or 0 */

	uint32_t local_type;	/* a pointer to a local byte */
	omr_spirv_words locals; /* the variables of the current function */
	size_t locals_read, blocks;
};

void omr_emit_words(struct omr_rewriter *rewriter, omr_spirv_words *to, const uint32_t *words,
		    size_t count);
/* Sets the length of the instruction that runs from index `start` to the end of `to`. */
void omr_emit_end(struct omr_rewriter *rewriter, omr_spirv_words *to, size_t start);
/* Emits one instruction. words[0] is the opcode, without the length. */
void omr_emit_instruction(struct omr_rewriter *rewriter, omr_spirv_words *to, const uint32_t *words,
			  size_t count);

#define OMR_WORDS(...) \
	(const uint32_t[]){__VA_ARGS__}, OMR_LENGTH(((const uint32_t[]){__VA_ARGS__}))
#define omr_emit(rewriter, to, ...) omr_emit_instruction(rewriter, to, OMR_WORDS(__VA_ARGS__))

/* Emits one instruction that ends with a text of at most 63 bytes. */
void omr_emit_named_words(struct omr_rewriter *rewriter, omr_spirv_words *to, const char *text,
			  const uint32_t *words, size_t count);
#define omr_emit_named(rewriter, to, text, ...) \
	omr_emit_named_words(rewriter, to, text, OMR_WORDS(__VA_ARGS__))

/* Returns the id of a type, given its opcode and operands. Emits the type if necessary. */
uint32_t omr_emit_type_words(struct omr_rewriter *rewriter, const uint32_t *words, size_t count);
/* Emits an opcode and operands, with a new result id at word `position`, and returns that id. */
uint32_t omr_emit_with_id(struct omr_rewriter *rewriter, omr_spirv_words *to, size_t position,
			  const uint32_t *words, size_t count);

/* Returns a type's id. Looks for the type first, since SPIR-V forbids declaring one twice. */
#define omr_emit_type(rewriter, ...) omr_emit_type_words(rewriter, OMR_WORDS(__VA_ARGS__))
#define omr_emit_value(rewriter, to, ...) omr_emit_with_id(rewriter, to, 2, OMR_WORDS(__VA_ARGS__))

/* Copies the format of every printf to constant memory, and records the copy in `formats`. */
void omr_rewrite_formats(struct omr_rewriter *rewriter);
/* Makes the printf, OpPhi or OpSelect just copied to `to` use formats in constant memory. */
void omr_rewrite_format_use(struct omr_rewriter *rewriter, omr_spirv_words *to,
			    struct omr_instruction instruction);

/* Call before copying an instruction. Emits the reads that keep work-items' locals apart. */
void omr_rewrite_locals(struct omr_rewriter *rewriter, omr_spirv_words *to,
			struct omr_instruction instruction);

void omr_rewrite_add_kernels(struct omr_rewriter *rewriter, const omr_spirv_words *variables);

#endif
