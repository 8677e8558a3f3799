/* Adds the two kernels that reach a program's variables. */
#include "plugins/spirv/rewrite/emit.h"

static uint32_t global_pointer(struct omr_rewriter *rewriter, uint32_t type)
{
	return omr_emit_type(rewriter, SpvOpTypePointer, SpvStorageClassCrossWorkgroup, type);
}

/* Begins a kernel that uses the global variables in `used`. Emit its parameters next. */
static void begin_kernel(struct omr_rewriter *rewriter, const char *name, uint32_t result,
			 uint32_t type, const omr_spirv_words *used)
{
	uint32_t kernel = omr_emit_value(rewriter, &rewriter->functions, SpvOpFunction, result,
					 SpvFunctionControlMaskNone, type);
	size_t start = rewriter->entry_points.count;

	omr_emit_named(rewriter, &rewriter->entry_points, name, SpvOpEntryPoint,
		       SpvExecutionModelKernel, kernel);
	omr_emit_words(rewriter, &rewriter->entry_points, used->at, used->count);
	omr_emit_end(rewriter, &rewriter->entry_points, start);
}

static void end_kernel(struct omr_rewriter *rewriter)
{
	omr_emit(rewriter, &rewriter->functions, SpvOpReturn);
	omr_emit(rewriter, &rewriter->functions, SpvOpFunctionEnd);
}

/* Adds an instruction to the current kernel, and returns its result id. */
#define EMIT(...) omr_emit_value(rewriter, &rewriter->functions, __VA_ARGS__)

static void add_locate(struct omr_rewriter *rewriter, uint32_t void_type,
		       const omr_spirv_words *variables)
{
	uint32_t address = rewriter->address, slot_type = global_pointer(rewriter, address);
	uint32_t one =
		omr_emit_value(rewriter, &rewriter->globals, SpvOpConstant, rewriter->word, 1);
	uint32_t slot;

	begin_kernel(rewriter, OMR_LOCATE_KERNEL, void_type,
		     omr_emit_type(rewriter, SpvOpTypeFunction, void_type, slot_type), variables);
	slot = EMIT(SpvOpFunctionParameter, slot_type);
	omr_emit(rewriter, &rewriter->functions, SpvOpLabel, rewriter->bound);
	rewriter->bound++;
	for (size_t i = 0; i < variables->count; i++) {
		uint32_t begin = variables->at[i];
		uint32_t type = omr_spirv_word(omr_spirv_definition(rewriter->module, begin), 1);
		uint32_t ends[] = {begin, EMIT(SpvOpPtrAccessChain, type, begin, one)};

		for (size_t end = 0; end < OMR_LENGTH(ends); end++) {
			uint32_t value = EMIT(SpvOpConvertPtrToU, address, ends[end]);

			omr_emit(rewriter, &rewriter->functions, SpvOpStore, slot, value);
			slot = EMIT(SpvOpPtrAccessChain, slot_type, slot, one);
		}
	}
	end_kernel(rewriter);
}

/* Returns the GlobalInvocationId variable. A module with a kernel has one already. */
static uint32_t item_numbers(struct omr_rewriter *rewriter, uint32_t vector)
{
	const struct omr_spirv_module *module = rewriter->module;
	uint32_t type, variable;

	for (uint32_t id = 1; id < module->bound; id++)
		if (module->ids[id].linkage == OMR_LINKAGE_BUILT_IN && module->ids[id].definition &&
		    module->ids[id].built_in == SpvBuiltInGlobalInvocationId)
			return omr_spirv_linked_id(module, id);
	type = omr_emit_type(rewriter, SpvOpTypePointer, SpvStorageClassInput, vector);
	variable = omr_emit_value(rewriter, &rewriter->globals, SpvOpVariable, type,
				  SpvStorageClassInput);
	omr_emit(rewriter, &rewriter->decorations, SpvOpDecorate, variable, SpvDecorationBuiltIn,
		 SpvBuiltInGlobalInvocationId);
	return variable;
}

static void add_copy(struct omr_rewriter *rewriter, uint32_t void_type)
{
	uint32_t address = rewriter->address, bytes = global_pointer(rewriter, rewriter->byte);
	uint32_t vector = omr_emit_type(rewriter, SpvOpTypeVector, address, 3);
	uint32_t numbers = item_numbers(rewriter, vector), to, from, number;

	begin_kernel(rewriter, OMR_COPY_KERNEL, void_type,
		     omr_emit_type(rewriter, SpvOpTypeFunction, void_type, bytes, bytes),
		     &(omr_spirv_words){&numbers, 1, 1});
	to = EMIT(SpvOpFunctionParameter, bytes);
	from = EMIT(SpvOpFunctionParameter, bytes);
	omr_emit(rewriter, &rewriter->functions, SpvOpLabel, rewriter->bound);
	rewriter->bound++;
	number = EMIT(SpvOpLoad, vector, numbers);
	number = EMIT(SpvOpCompositeExtract, address, number, 0);
	to = EMIT(SpvOpPtrAccessChain, bytes, to, number);
	from = EMIT(SpvOpPtrAccessChain, bytes, from, number);
	from = EMIT(SpvOpLoad, rewriter->byte, from);
	omr_emit(rewriter, &rewriter->functions, SpvOpStore, to, from);
	end_kernel(rewriter);
}

void omr_rewrite_add_kernels(struct omr_rewriter *rewriter, const omr_spirv_words *variables)
{
	uint32_t void_type = omr_emit_type(rewriter, SpvOpTypeVoid);

	add_locate(rewriter, void_type, variables);
	add_copy(rewriter, void_type);
}
