/*
 * PoCL runs a work-group as loops over its work-items, from one barrier to the next. It gives
 * each its own copy of a local variable only if it sees uses on both sides of a barrier, and it
 * does not see those through an integer or a stored pointer, which is how clang's regions get
 * their variables. So every function reads each of its variables as it begins and ends.
 */
#include "plugins/spirv/rewrite/emit.h"

static void touch(struct omr_rewriter *editor, omr_spirv_words *to, const uint32_t *variables,
		  size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint32_t byte =
			omr_emit_value(editor, to, SpvOpBitcast, editor->local_type, variables[i]);

		omr_emit_value(editor, to, SpvOpLoad, editor->byte, byte,
			       SpvMemoryAccessVolatileMask);
	}
}

void omr_rewrite_locals(struct omr_rewriter *editor, omr_spirv_words *to,
			struct omr_instruction instruction)
{
	omr_spirv_words *locals = &editor->locals;

	switch (instruction.opcode) {
	case SpvOpFunction:
		locals->count = editor->locals_touched = editor->blocks = 0;
		break;
	case SpvOpLabel:
		editor->blocks++;
		break;
	case SpvOpVariable:
		if (omr_spirv_word(instruction, 3) == SpvStorageClassFunction &&
		    editor->blocks == 1)
			omr_emit_words(editor, locals, &instruction.words[2], 1);
		break;
	case SpvOpReturn:
	case SpvOpReturnValue:
		touch(editor, to, locals->at, locals->count);
		break;
	default:
		if (editor->locals_touched < locals->count)
			touch(editor, to, locals->at + editor->locals_touched,
			      locals->count - editor->locals_touched);
		editor->locals_touched = locals->count;
	}
}
