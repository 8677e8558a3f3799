/* Rewrites printf's formats. OpenCL needs them in constant memory, with fewer length modifiers. */
#include <stdlib.h>
#include <string.h>

#include "plugins/spirv/rewrite/emit.h"

enum {
	FORMAT_WORD = 5, /* of the OpExtInst */
	MAX_CHOICE_DEPTH = 200,
};

static uint32_t fail(struct omr_rewriter *rewriter, const char *reason)
{
	if (!rewriter->failed)
		omr_error_set(rewriter->err, OMR_ERR_UNSUPPORTED, "%s", reason);
	rewriter->failed = true;
	return 0;
}

/* Translates a format in place: a 64-bit length becomes "l", and a double has none. */
static void translate(struct omr_rewriter *rewriter, char *text)
{
	char *out = text;

	for (const char *in = text; *in;) {
		size_t lengths;

		if ((*out++ = *in++) != '%')
			continue;
		while (*in && strchr("-+ #.0123456789", *in))
			*out++ = *in++;
		lengths = strspn(in, "lzjt");
		in += lengths;
		if (!*in || !strchr("diouxXfFeEgGaAcsph%", *in)) {
			fail(rewriter,
			     "a printf format has a conversion that OpenCL lacks, such as %n, %L or a width of *; change it");
			break;
		}
		if (lengths && strchr("diouxX", *in))
			*out++ = 'l';
		*out++ = *in++;
	}
	*out = '\0';
}

static uint32_t character(struct omr_rewriter *rewriter, unsigned char value)
{
	if (!rewriter->characters[value])
		rewriter->characters[value] = omr_emit_value(rewriter, &rewriter->globals,
							     SpvOpConstant, rewriter->byte, value);
	return rewriter->characters[value];
}

static uint32_t constant_text(struct omr_rewriter *rewriter, const char *text)
{
	omr_spirv_words *globals = &rewriter->globals;
	uint32_t size = (uint32_t)strlen(text) + 1, array, pointer, value, variable;
	size_t start;

	array = omr_emit_value(rewriter, globals, SpvOpConstant, rewriter->word, size);
	array = omr_emit_type(rewriter, SpvOpTypeArray, rewriter->byte, array);
	pointer = omr_emit_type(rewriter, SpvOpTypePointer, SpvStorageClassUniformConstant, array);
	for (uint32_t i = 0; i < size; i++)
		character(rewriter, (unsigned char)text[i]);

	start = globals->count;
	value = omr_emit_value(rewriter, globals, SpvOpConstantComposite, array);
	for (uint32_t i = 0; i < size; i++)
		omr_emit_words(rewriter, globals, &rewriter->characters[(unsigned char)text[i]], 1);
	omr_emit_end(rewriter, globals, start);

	variable = omr_emit_value(rewriter, globals, SpvOpVariable, pointer,
				  SpvStorageClassUniformConstant, value);
	omr_emit(rewriter, &rewriter->decorations, SpvOpDecorate, variable, SpvDecorationConstant);
	return omr_emit_value(rewriter, globals, SpvOpSpecConstantOp, rewriter->format_type,
			      SpvOpBitcast, variable);
}

static uint32_t copy_format(struct omr_rewriter *rewriter, uint32_t initializer)
{
	uint32_t room = omr_spirv_definition(rewriter->module, initializer).length, copy;
	char *text = calloc(room + 1, 1);

	if (!text)
		return fail(rewriter, "out of memory");
	for (uint32_t i = 0; i < room; i++)
		text[i] = (char)omr_spirv_value(
			rewriter->module, omr_spirv_element(rewriter->module, initializer, i));
	translate(rewriter, text);
	copy = constant_text(rewriter, text);
	free(text);
	return copy;
}

/* Returns the pointer that the instruction passes on unchanged but for its type, or 0. */
static uint32_t source_of_cast(const struct omr_spirv_module *module, struct omr_instruction cast)
{
	uint32_t operand = cast.opcode == SpvOpSpecConstantOp ? 4 : 3;

	switch (cast.opcode == SpvOpSpecConstantOp ? omr_spirv_word(cast, 3) : cast.opcode) {
	case SpvOpInBoundsPtrAccessChain:
	case SpvOpPtrAccessChain:
		for (uint32_t i = operand + 1; i < cast.length; i++)
			if (omr_spirv_definition(module, cast.words[i]).opcode != SpvOpConstantNull)
				return 0;
		return omr_spirv_word(cast, operand);
	case SpvOpBitcast:
	case SpvOpPtrCastToGeneric:
		return omr_spirv_word(cast, operand);
	default:
		return 0;
	}
}

static bool is_choice(struct omr_instruction instruction)
{
	return instruction.opcode == SpvOpPhi || instruction.opcode == SpvOpSelect;
}

/* Returns true if word `index` of a phi or select is one of the values that it chooses from. */
static bool is_option(struct omr_instruction choice, uint32_t index)
{
	return choice.opcode == SpvOpPhi ? index >= 3 && index % 2 : index >= 4;
}

/*
 * Returns the id of a format's copy in constant memory. The format may be a phi or a select,
 * because the optimiser merges the calls in two branches into one.
 */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_CHOICE_DEPTH */
static uint32_t constant_format(struct omr_rewriter *rewriter, uint32_t id, int depth)
{
	const struct omr_spirv_module *module = rewriter->module;
	struct omr_instruction definition = omr_spirv_definition(module, id);

	if (rewriter->failed || !definition.length || depth > MAX_CHOICE_DEPTH)
		return fail(
			rewriter,
			"the format of a printf in a SPIR-V kernel must be a string literal; print the text with \"%s\"");
	if (rewriter->formats[id])
		return rewriter->formats[id];

	if (is_choice(definition)) {
		rewriter->formats[id] = rewriter->bound++;
		for (uint32_t i = 0; i < definition.length; i++)
			if (is_option(definition, i))
				constant_format(rewriter, definition.words[i], depth + 1);
	} else if (definition.opcode == SpvOpVariable && module->ids[id].constant) {
		rewriter->formats[id] = copy_format(rewriter, omr_spirv_word(definition, 4));
	} else {
		rewriter->formats[id] =
			constant_format(rewriter, source_of_cast(module, definition), depth + 1);
	}
	return rewriter->formats[id];
}

void omr_rewrite_formats(struct omr_rewriter *rewriter)
{
	OMR_SPIRV_FOREACH(instruction, rewriter->module) {
		if (!omr_spirv_is_printf(rewriter->module, instruction))
			continue;
		if (!rewriter->format_type)
			rewriter->format_type =
				omr_emit_type(rewriter, SpvOpTypePointer,
					      SpvStorageClassUniformConstant, rewriter->byte);
		constant_format(rewriter, omr_spirv_word(instruction, FORMAT_WORD), 0);
	}
}

void omr_rewrite_format_use(struct omr_rewriter *rewriter, omr_spirv_words *to,
			    struct omr_instruction instruction)
{
	size_t start = to->count;

	if (rewriter->failed)
		return;
	if (omr_spirv_is_printf(rewriter->module, instruction)) {
		to->at[start - instruction.length + FORMAT_WORD] =
			rewriter->formats[instruction.words[FORMAT_WORD]];
	} else if (is_choice(instruction) && rewriter->formats[instruction.words[2]]) {
		omr_emit_words(rewriter, to,
			       OMR_WORDS(instruction.words[0], rewriter->format_type,
					 rewriter->formats[instruction.words[2]]));
		for (uint32_t i = 3; i < instruction.length; i++)
			omr_emit_words(rewriter, to,
				       is_option(instruction, i)
					       ? &rewriter->formats[instruction.words[i]]
					       : &instruction.words[i],
				       1);
	}
}
