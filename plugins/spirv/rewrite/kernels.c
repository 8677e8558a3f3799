/* The two kernels that reach a program's variables. */
#include "plugins/spirv/rewrite/emit.h"

static uint32_t global_pointer(struct omr_rewriter *editor, uint32_t type)
{
	return omr_emit_type(editor, SpvOpTypePointer, SpvStorageClassCrossWorkgroup, type);
}

/* `used` lists the module's variables that it uses. Its parameters come next. */
static void begin_kernel(struct omr_rewriter *editor, const char *name, uint32_t result,
			 uint32_t type, const omr_spirv_words *used)
{
	uint32_t kernel = omr_emit_value(editor, &editor->functions, SpvOpFunction, result,
					 SpvFunctionControlMaskNone, type);
	size_t start = editor->entry_points.count;

	omr_emit_named(editor, &editor->entry_points, name, SpvOpEntryPoint,
		       SpvExecutionModelKernel, kernel);
	omr_emit_words(editor, &editor->entry_points, used->at, used->count);
	omr_emit_end(editor, &editor->entry_points, start);
}

static void end_kernel(struct omr_rewriter *editor)
{
	omr_emit(editor, &editor->functions, SpvOpReturn);
	omr_emit(editor, &editor->functions, SpvOpFunctionEnd);
}

/* Adds an instruction to the kernel in hand. */
#define STEP(...) omr_emit_value(editor, &editor->functions, __VA_ARGS__)

static void add_locate(struct omr_rewriter *editor, uint32_t nothing,
		       const omr_spirv_words *variables)
{
	uint32_t address = editor->address, slot_type = global_pointer(editor, address);
	uint32_t one = omr_emit_value(editor, &editor->globals, SpvOpConstant, editor->word, 1);
	uint32_t slot;

	begin_kernel(editor, OMR_LOCATE_KERNEL, nothing,
		     omr_emit_type(editor, SpvOpTypeFunction, nothing, slot_type), variables);
	slot = STEP(SpvOpFunctionParameter, slot_type);
	omr_emit(editor, &editor->functions, SpvOpLabel, editor->bound);
	editor->bound++;
	for (size_t i = 0; i < variables->count; i++) {
		uint32_t begin = variables->at[i];
		uint32_t type = omr_spirv_word(omr_spirv_definition(editor->module, begin), 1);
		uint32_t ends[] = {begin, STEP(SpvOpPtrAccessChain, type, begin, one)};

		for (size_t end = 0; end < OMR_LENGTH(ends); end++) {
			uint32_t value = STEP(SpvOpConvertPtrToU, address, ends[end]);

			omr_emit(editor, &editor->functions, SpvOpStore, slot, value);
			slot = STEP(SpvOpPtrAccessChain, slot_type, slot, one);
		}
	}
	end_kernel(editor);
}

/* The runtime uses it, so every module with a kernel has it already. */
static uint32_t item_numbers(struct omr_rewriter *editor, uint32_t vector)
{
	const struct omr_spirv_module *module = editor->module;
	uint32_t type, variable;

	for (uint32_t id = 1; id < module->bound; id++)
		if (module->ids[id].linkage == OMR_LINKAGE_BUILT_IN && module->ids[id].definition &&
		    module->ids[id].built_in == SpvBuiltInGlobalInvocationId)
			return omr_spirv_linked_id(module, id);
	type = omr_emit_type(editor, SpvOpTypePointer, SpvStorageClassInput, vector);
	variable =
		omr_emit_value(editor, &editor->globals, SpvOpVariable, type, SpvStorageClassInput);
	omr_emit(editor, &editor->decorations, SpvOpDecorate, variable, SpvDecorationBuiltIn,
		 SpvBuiltInGlobalInvocationId);
	return variable;
}

static void add_copy(struct omr_rewriter *editor, uint32_t nothing)
{
	uint32_t address = editor->address, bytes = global_pointer(editor, editor->byte);
	uint32_t vector = omr_emit_type(editor, SpvOpTypeVector, address, 3);
	uint32_t numbers = item_numbers(editor, vector), to, from, number;

	begin_kernel(editor, OMR_COPY_KERNEL, nothing,
		     omr_emit_type(editor, SpvOpTypeFunction, nothing, bytes, bytes),
		     &(omr_spirv_words){&numbers, 1, 1});
	to = STEP(SpvOpFunctionParameter, bytes);
	from = STEP(SpvOpFunctionParameter, bytes);
	omr_emit(editor, &editor->functions, SpvOpLabel, editor->bound);
	editor->bound++;
	number = STEP(SpvOpLoad, vector, numbers);
	number = STEP(SpvOpCompositeExtract, address, number, 0);
	to = STEP(SpvOpPtrAccessChain, bytes, to, number);
	from = STEP(SpvOpPtrAccessChain, bytes, from, number);
	from = STEP(SpvOpLoad, editor->byte, from);
	omr_emit(editor, &editor->functions, SpvOpStore, to, from);
	end_kernel(editor);
}

void omr_rewrite_add_kernels(struct omr_rewriter *editor, const omr_spirv_words *variables)
{
	uint32_t nothing = omr_emit_type(editor, SpvOpTypeVoid);

	add_locate(editor, nothing, variables);
	add_copy(editor, nothing);
}
