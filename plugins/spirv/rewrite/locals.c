/*
 * PoCL runs a work-group as loops over its work-items, from one barrier to the next. It gives
 * each its own copy of a local variable only if it sees uses on both sides of a barrier, and it
 * does not see those through an integer or a stored pointer, which is how clang's regions get
 * their variables. So every function reads each of its variables as it begins and ends.
 */
#include "plugins/spirv/rewrite/emit.h"

static void emit_reads(struct omr_rewriter *rewriter, omr_spirv_words *to,
		       const uint32_t *variables, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint32_t byte = omr_emit_value(rewriter, to, SpvOpBitcast, rewriter->local_type,
					       variables[i]);

		omr_emit_value(rewriter, to, SpvOpLoad, rewriter->byte, byte,
			       SpvMemoryAccessVolatileMask);
	}
}

void omr_rewrite_locals(struct omr_rewriter *rewriter, omr_spirv_words *to,
			struct omr_instruction instruction)
{
	omr_spirv_words *locals = &rewriter->locals;

	switch (instruction.opcode) {
	case SpvOpFunction:
		locals->count = rewriter->locals_read = rewriter->blocks = 0;
		break;
	case SpvOpLabel:
		rewriter->blocks++;
		break;
	case SpvOpVariable:
		if (omr_spirv_word(instruction, 3) == SpvStorageClassFunction &&
		    rewriter->blocks == 1)
			omr_emit_words(rewriter, locals, &instruction.words[2], 1);
		break;
	case SpvOpReturn:
	case SpvOpReturnValue:
		emit_reads(rewriter, to, locals->at, locals->count);
		break;
	default:
		if (rewriter->locals_read < locals->count)
			emit_reads(rewriter, to, locals->at + rewriter->locals_read,
				   locals->count - rewriter->locals_read);
		rewriter->locals_read = locals->count;
	}
}
