/* printf's formats. OpenCL wants them in constant memory, and knows fewer lengths than C. */
#include <stdlib.h>
#include <string.h>

#include "plugins/spirv/rewrite/emit.h"

enum {
	FORMAT_WORD = 5, /* of the OpExtInst */
	DEEPEST_CHOICE = 200,
};

static uint32_t refuse(struct omr_rewriter *editor, const char *reason)
{
	if (!editor->failed)
		omr_error_set(editor->err, OMR_ERR_UNSUPPORTED, "%s", reason);
	editor->failed = true;
	return 0;
}

/* Every 64-bit length becomes "l", and a double needs none. The text can only shrink. */
static void translate(struct omr_rewriter *editor, char *text)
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
			refuse(editor,
			       "a printf format has a conversion that OpenCL lacks, such as %n, %L or a width of *; change it");
			break;
		}
		if (lengths && strchr("diouxX", *in))
			*out++ = 'l';
		*out++ = *in++;
	}
	*out = '\0';
}

static uint32_t character(struct omr_rewriter *editor, unsigned char value)
{
	if (!editor->characters[value])
		editor->characters[value] = omr_emit_value(editor, &editor->globals, SpvOpConstant,
							   editor->byte, value);
	return editor->characters[value];
}

static uint32_t constant_text(struct omr_rewriter *editor, const char *text)
{
	omr_spirv_words *globals = &editor->globals;
	uint32_t size = (uint32_t)strlen(text) + 1, array, pointer, value, variable;
	size_t start;

	array = omr_emit_value(editor, globals, SpvOpConstant, editor->word, size);
	array = omr_emit_type(editor, SpvOpTypeArray, editor->byte, array);
	pointer = omr_emit_type(editor, SpvOpTypePointer, SpvStorageClassUniformConstant, array);
	for (uint32_t i = 0; i < size; i++)
		character(editor, (unsigned char)text[i]);

	start = globals->count;
	value = omr_emit_value(editor, globals, SpvOpConstantComposite, array);
	for (uint32_t i = 0; i < size; i++)
		omr_emit_words(editor, globals, &editor->characters[(unsigned char)text[i]], 1);
	omr_emit_end(editor, globals, start);

	variable = omr_emit_value(editor, globals, SpvOpVariable, pointer,
				  SpvStorageClassUniformConstant, value);
	omr_emit(editor, &editor->decorations, SpvOpDecorate, variable, SpvDecorationConstant);
	return omr_emit_value(editor, globals, SpvOpSpecConstantOp, editor->format_type,
			      SpvOpBitcast, variable);
}

static uint32_t copy_format(struct omr_rewriter *editor, uint32_t initializer)
{
	uint32_t room = omr_spirv_definition(editor->module, initializer).length, copy;
	char *text = calloc(room + 1, 1);

	if (!text)
		return refuse(editor, "out of memory");
	for (uint32_t i = 0; i < room; i++)
		text[i] = (char)omr_spirv_value(editor->module,
						omr_spirv_element(editor->module, initializer, i));
	translate(editor, text);
	copy = constant_text(editor, text);
	free(text);
	return copy;
}

/* The pointer that the instruction passes on unchanged but for its type, or 0. */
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

/* Whether that word of a choice is one of the values chosen from. */
static bool is_option(struct omr_instruction choice, uint32_t index)
{
	return choice.opcode == SpvOpPhi ? index >= 3 && index % 2 : index >= 4;
}

/* The optimiser merges the calls in two branches into one, with a choice of formats. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_CHOICE */
static uint32_t counterpart(struct omr_rewriter *editor, uint32_t id, int depth)
{
	const struct omr_spirv_module *module = editor->module;
	struct omr_instruction definition = omr_spirv_definition(module, id);

	if (editor->failed || !definition.length || depth > DEEPEST_CHOICE)
		return refuse(
			editor,
			"the format of a printf in a SPIR-V kernel must be a string literal; print the text with \"%s\"");
	if (editor->formats[id])
		return editor->formats[id];

	if (is_choice(definition)) {
		editor->formats[id] = editor->bound++;
		for (uint32_t i = 0; i < definition.length; i++)
			if (is_option(definition, i))
				counterpart(editor, definition.words[i], depth + 1);
	} else if (definition.opcode == SpvOpVariable && module->ids[id].constant) {
		editor->formats[id] = copy_format(editor, omr_spirv_word(definition, 4));
	} else {
		editor->formats[id] =
			counterpart(editor, source_of_cast(module, definition), depth + 1);
	}
	return editor->formats[id];
}

void omr_rewrite_formats(struct omr_rewriter *editor)
{
	OMR_SPIRV_FOREACH(instruction, editor->module) {
		if (!omr_spirv_is_printf(editor->module, instruction))
			continue;
		if (!editor->format_type)
			editor->format_type =
				omr_emit_type(editor, SpvOpTypePointer,
					      SpvStorageClassUniformConstant, editor->byte);
		counterpart(editor, omr_spirv_word(instruction, FORMAT_WORD), 0);
	}
}

void omr_rewrite_format_use(struct omr_rewriter *editor, omr_spirv_words *to,
			    struct omr_instruction instruction)
{
	size_t start = to->count;

	if (editor->failed)
		return;
	if (omr_spirv_is_printf(editor->module, instruction)) {
		to->at[start - instruction.length + FORMAT_WORD] =
			editor->formats[instruction.words[FORMAT_WORD]];
	} else if (is_choice(instruction) && editor->formats[instruction.words[2]]) {
		omr_emit_words(editor, to,
			       OMR_WORDS(instruction.words[0], editor->format_type,
					 editor->formats[instruction.words[2]]));
		for (uint32_t i = 3; i < instruction.length; i++)
			omr_emit_words(editor, to,
				       is_option(instruction, i)
					       ? &editor->formats[instruction.words[i]]
					       : &instruction.words[i],
				       1);
	}
}
