/* Writing the module out again, bound, and with what the other edits have added. */
#include <stdlib.h>
#include <string.h>

#include "plugins/spirv/rewrite/emit.h"

/* The parts of a module, in their order. */
enum part {
	PREAMBLE,
	ENTRY_POINTS,
	ANNOTATIONS,
	GLOBALS,
	FUNCTIONS,
};

static enum part part_of(SpvOp opcode)
{
	switch (opcode) {
	case SpvOpCapability:
	case SpvOpExtension:
	case SpvOpExtInstImport:
	case SpvOpMemoryModel:
		return PREAMBLE;
	case SpvOpEntryPoint:
		return ENTRY_POINTS;
	case SpvOpFunction:
		return FUNCTIONS;
	default:
		/* Globals begin with a type, since all others need one. */
		return opcode >= SpvOpTypeVoid && opcode <= SpvOpTypeForwardPointer ? GLOBALS
										    : ANNOTATIONS;
	}
}

static void finish_part(struct omr_rewriter *editor, omr_spirv_words *out, enum part part)
{
	const omr_spirv_words *added[] = {
		[PREAMBLE] = &(omr_spirv_words){0},   [ENTRY_POINTS] = &editor->entry_points,
		[ANNOTATIONS] = &editor->decorations, [GLOBALS] = &editor->globals,
		[FUNCTIONS] = &editor->functions,
	};

	omr_emit_words(editor, out, added[part]->at, added[part]->count);
}

/* Parameters go with their function. */
static bool is_replaced(const struct omr_spirv_module *module, uint32_t id)
{
	const struct omr_spirv_id *entry = omr_spirv_id(module, id);

	return entry->same_as || omr_spirv_id(module, entry->function)->same_as;
}

static bool is_extension(struct omr_instruction instruction, const char *name)
{
	return instruction.opcode == SpvOpExtension &&
	       strcmp(omr_spirv_text(instruction, 1), name) == 0;
}

static bool is_dropped(const struct omr_spirv_module *module, struct omr_instruction instruction)
{
	uint32_t first = omr_spirv_word(instruction, 1), second = omr_spirv_word(instruction, 2);

	switch (instruction.opcode) {
	case SpvOpExtension:
		return is_extension(instruction, "SPV_EXT_relaxed_printf_string_address_space");
	case SpvOpName:
		/* Drivers take two static functions of one name for the same. */
		return is_replaced(module, first) || omr_spirv_id(module, first)->name_repeats;
	case SpvOpDecorate:
		/* Without its linkage, the runtime's marker becomes an ordinary variable. */
		return is_replaced(module, first) ||
		       (second == SpvDecorationLinkageAttributes &&
			omr_spirv_id(module, first)->linkage != OMR_LINKAGE_BUILT_IN);
	case SpvOpVariable:
		return is_replaced(module, second) &&
		       omr_spirv_id(module, second)->linkage == OMR_LINKAGE_BUILT_IN;
	case SpvOpLifetimeStart:
	case SpvOpLifetimeStop:
		/* Local variables now live from a function's beginning to its end. */
		return true;
	default:
		return false;
	}
}

static void copy_entry_point(struct omr_rewriter *editor, omr_spirv_words *out,
			     struct omr_instruction entry)
{
	uint32_t first_variable = 3 + omr_spirv_text_words(omr_spirv_text(entry, 3));
	size_t start = out->count;

	for (uint32_t i = 0; i < entry.length; i++) {
		uint32_t word = i < first_variable
					? entry.words[i]
					: omr_spirv_linked_id(editor->module, entry.words[i]);

		omr_emit_words(editor, out, &word, 1);
	}
	omr_emit_end(editor, out, start);
}

static void copy(struct omr_rewriter *editor, omr_spirv_words *out,
		 struct omr_instruction instruction)
{
	const struct omr_spirv_module *module = editor->module;
	uint32_t original = omr_spirv_id(module, omr_spirv_word(instruction, 2))->same_as;
	uint32_t operand = omr_spirv_word(instruction, 3);

	omr_rewrite_locals(editor, out, instruction);
	if (instruction.opcode == SpvOpEntryPoint) {
		copy_entry_point(editor, out, instruction);
	} else if (is_extension(instruction, "SPV_ALTERA_arbitrary_precision_integers")) {
		/* Drivers know it by its former name. */
		omr_emit_named(editor, out, "SPV_INTEL_arbitrary_precision_integers",
			       SpvOpExtension);
	} else if (instruction.opcode == SpvOpVariable && original) {
		/* As a cast it keeps its id and its type, so nothing that uses it need change. */
		omr_emit(editor, out, SpvOpSpecConstantOp, instruction.words[1],
			 instruction.words[2], SpvOpBitcast, original);
	} else {
		omr_emit_words(editor, out, instruction.words, instruction.length);
		if (!editor->failed && operand &&
		    (instruction.opcode == SpvOpFunctionCall ||
		     (instruction.opcode == SpvOpLoad &&
		      omr_spirv_id(module, operand)->linkage == OMR_LINKAGE_BUILT_IN)))
			out->at[out->count - instruction.length + 3] =
				omr_spirv_linked_id(module, operand);
		omr_rewrite_format_use(editor, out, instruction);
	}
}

static void write_module(struct omr_rewriter *editor, omr_spirv_words *out)
{
	const struct omr_spirv_module *module = editor->module;
	enum part part = PREAMBLE;
	bool skipping = false;

	omr_emit_words(editor, out, module->words, OMR_SPIRV_HEADER_WORDS);
	OMR_SPIRV_FOREACH(instruction, module) {
		while (part < part_of(instruction.opcode))
			finish_part(editor, out, part++);
		if (instruction.opcode == SpvOpFunction)
			skipping = is_replaced(module, instruction.words[2]);
		if (!skipping && !is_dropped(module, instruction))
			copy(editor, out, instruction);
		if (instruction.opcode == SpvOpFunctionEnd)
			skipping = false;
	}
	while (part <= FUNCTIONS)
		finish_part(editor, out, part++);
	if (!editor->failed)
		out->at[OMR_SPIRV_BOUND_WORD] = editor->bound;
}

bool omr_spirv_rewrite(const struct omr_spirv_module *module, const omr_spirv_words *variables,
		       omr_spirv_words *out, struct omr_error *err)
{
	struct omr_rewriter editor = {.module = module, .err = err, .bound = module->bound};
	omr_spirv_words words = {0};

	editor.formats = calloc(module->bound, sizeof(*editor.formats));
	if (!editor.formats)
		return omr_fail_memory(err);
	editor.byte = omr_emit_type(&editor, SpvOpTypeInt, 8, 0);
	editor.word = omr_emit_type(&editor, SpvOpTypeInt, 32, 0);
	editor.address = omr_emit_type(&editor, SpvOpTypeInt, 64, 0);
	editor.local_type =
		omr_emit_type(&editor, SpvOpTypePointer, SpvStorageClassFunction, editor.byte);
	omr_rewrite_formats(&editor);
	if (variables->count)
		omr_rewrite_add_kernels(&editor, variables);
	write_module(&editor, &words);

	free(editor.locals.at);
	free(editor.formats);
	free(editor.functions.at);
	free(editor.globals.at);
	free(editor.decorations.at);
	free(editor.entry_points.at);
	if (editor.failed)
		free(words.at);
	else
		*out = words;
	return !editor.failed;
}
