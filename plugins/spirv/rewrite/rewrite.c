/* Writes the module out, linked, and with what the other passes have added. */
#include <stdlib.h>
#include <string.h>

#include "plugins/spirv/rewrite/emit.h"

/* The sections of a module, in their order. */
enum module_section {
	PREAMBLE,
	ENTRY_POINTS,
	ANNOTATIONS,
	GLOBALS,
	FUNCTIONS,
};

static enum module_section section_of(SpvOp opcode)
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

/* Returns true if linking replaced the id, or the function whose parameter it is. */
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
		/* Drivers confuse two static functions that have the same name. */
		return is_replaced(module, first) || omr_spirv_id(module, first)->name_repeats;
	case SpvOpDecorate:
		/* Without linkage, the device runtime's marker is an ordinary variable. */
		return is_replaced(module, first) ||
		       (second == SpvDecorationLinkageAttributes &&
			omr_spirv_id(module, first)->linkage != OMR_LINKAGE_BUILT_IN);
	case SpvOpVariable:
		return is_replaced(module, second) &&
		       omr_spirv_id(module, second)->linkage == OMR_LINKAGE_BUILT_IN;
	case SpvOpLifetimeStart:
	case SpvOpLifetimeStop:
		/* locals.c reads each variable from its function's beginning to its end. */
		return true;
	default:
		return false;
	}
}

static void copy_entry_point(struct omr_rewriter *rewriter, omr_spirv_words *out,
			     struct omr_instruction entry)
{
	uint32_t first_variable = 3 + omr_spirv_text_words(omr_spirv_text(entry, 3));
	size_t start = out->count;

	for (uint32_t i = 0; i < entry.length; i++) {
		uint32_t word = i < first_variable
					? entry.words[i]
					: omr_spirv_linked_id(rewriter->module, entry.words[i]);

		omr_emit_words(rewriter, out, &word, 1);
	}
	omr_emit_end(rewriter, out, start);
}

static void copy(struct omr_rewriter *rewriter, omr_spirv_words *out,
		 struct omr_instruction instruction)
{
	const struct omr_spirv_module *module = rewriter->module;
	uint32_t original = omr_spirv_id(module, omr_spirv_word(instruction, 2))->same_as;
	uint32_t operand = omr_spirv_word(instruction, 3);

	omr_rewrite_locals(rewriter, out, instruction);
	if (instruction.opcode == SpvOpEntryPoint) {
		copy_entry_point(rewriter, out, instruction);
	} else if (is_extension(instruction, "SPV_ALTERA_arbitrary_precision_integers")) {
		/* Drivers know the extension by its former name. */
		omr_emit_named(rewriter, out, "SPV_INTEL_arbitrary_precision_integers",
			       SpvOpExtension);
	} else if (instruction.opcode == SpvOpVariable && original) {
		/* As a cast, the variable keeps its id and type, so its uses need no change. */
		omr_emit(rewriter, out, SpvOpSpecConstantOp, instruction.words[1],
			 instruction.words[2], SpvOpBitcast, original);
	} else {
		omr_emit_words(rewriter, out, instruction.words, instruction.length);
		if (!rewriter->failed && operand &&
		    (instruction.opcode == SpvOpFunctionCall ||
		     (instruction.opcode == SpvOpLoad &&
		      omr_spirv_id(module, operand)->linkage == OMR_LINKAGE_BUILT_IN)))
			out->at[out->count - instruction.length + 3] =
				omr_spirv_linked_id(module, operand);
		omr_rewrite_format_use(rewriter, out, instruction);
	}
}

static void write_module(struct omr_rewriter *rewriter, omr_spirv_words *out)
{
	const struct omr_spirv_module *module = rewriter->module;
	/* The passes have finished these lists. Each goes at the end of its section. */
	const omr_spirv_words added[] = {
		[ENTRY_POINTS] = rewriter->entry_points,
		[ANNOTATIONS] = rewriter->decorations,
		[GLOBALS] = rewriter->globals,
		[FUNCTIONS] = rewriter->functions,
	};
	enum module_section section = PREAMBLE;
	bool skipping = false;

	omr_emit_words(rewriter, out, module->words, OMR_SPIRV_HEADER_WORDS);
	OMR_SPIRV_FOREACH(instruction, module) {
		for (; section < section_of(instruction.opcode); section++)
			omr_emit_words(rewriter, out, added[section].at, added[section].count);
		if (instruction.opcode == SpvOpFunction)
			skipping = is_replaced(module, instruction.words[2]);
		if (!skipping && !is_dropped(module, instruction))
			copy(rewriter, out, instruction);
		if (instruction.opcode == SpvOpFunctionEnd)
			skipping = false;
	}
	for (; section <= FUNCTIONS; section++)
		omr_emit_words(rewriter, out, added[section].at, added[section].count);
	if (!rewriter->failed)
		out->at[OMR_SPIRV_BOUND_WORD] = rewriter->bound;
}

bool omr_spirv_rewrite(const struct omr_spirv_module *module, const omr_spirv_words *variables,
		       omr_spirv_words *out, struct omr_error *err)
{
	struct omr_rewriter rewriter = {.module = module, .err = err, .bound = module->bound};
	omr_spirv_words words = {0};

	rewriter.formats = calloc(module->bound, sizeof(*rewriter.formats));
	if (!rewriter.formats)
		return omr_fail_memory(err);
	rewriter.byte = omr_emit_type(&rewriter, SpvOpTypeInt, 8, 0);
	rewriter.word = omr_emit_type(&rewriter, SpvOpTypeInt, 32, 0);
	rewriter.address = omr_emit_type(&rewriter, SpvOpTypeInt, 64, 0);
	rewriter.local_type =
		omr_emit_type(&rewriter, SpvOpTypePointer, SpvStorageClassFunction, rewriter.byte);
	omr_rewrite_formats(&rewriter);
	if (variables->count)
		omr_rewrite_add_kernels(&rewriter, variables);
	write_module(&rewriter, &words);

	free(rewriter.locals.at);
	free(rewriter.formats);
	free(rewriter.functions.at);
	free(rewriter.globals.at);
	free(rewriter.decorations.at);
	free(rewriter.entry_points.at);
	if (rewriter.failed)
		free(words.at);
	else
		*out = words;
	return !rewriter.failed;
}
