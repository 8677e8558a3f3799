#define SPV_ENABLE_UTILITY_CODE
#include "core/image/spirv/module.h"

#include <spirv/unified1/OpenCL.std.h>
#include <stdlib.h>
#include <string.h>

#include "core/image/gpu_internal.h"

/* spirv.h defines this function only inline, so this declaration emits its external definition. */
/* NOLINTNEXTLINE(readability-redundant-declaration) */
extern inline void SpvHasResultAndType(SpvOp opcode, bool *result, bool *type);

static struct omr_instruction instruction_at(const uint32_t *words)
{
	return (struct omr_instruction){*words & SpvOpCodeMask, *words >> SpvWordCountShift, words};
}

struct omr_instruction omr_spirv_first(const struct omr_spirv_module *module)
{
	return instruction_at(module->words + OMR_SPIRV_HEADER_WORDS);
}

struct omr_instruction omr_spirv_next(struct omr_instruction instruction)
{
	return instruction_at(instruction.words + instruction.length);
}

struct omr_instruction omr_spirv_definition(const struct omr_spirv_module *module, uint32_t id)
{
	const uint32_t *words = omr_spirv_id(module, id)->definition;

	return instruction_at(words ? words : module->words + module->word_count);
}

const char *omr_spirv_text(struct omr_instruction instruction, uint32_t index)
{
	if (index >= instruction.length ||
	    !memchr(instruction.words + index, 0, (instruction.length - index) * sizeof(uint32_t)))
		return "";
	return (const char *)(instruction.words + index);
}

uint32_t omr_spirv_text_words(const char *text)
{
	return (uint32_t)(strlen(text) / sizeof(uint32_t) + 1);
}

uint32_t omr_spirv_element(const struct omr_spirv_module *module, uint32_t id, uint32_t index)
{
	struct omr_instruction constant = omr_spirv_definition(module, id);

	return constant.opcode == SpvOpConstantComposite ? omr_spirv_word(constant, 3 + index) : 0;
}

uint32_t omr_spirv_value(const struct omr_spirv_module *module, uint32_t id)
{
	struct omr_instruction constant = omr_spirv_definition(module, id);

	return constant.opcode == SpvOpConstant ? omr_spirv_word(constant, 3) : 0;
}

bool omr_spirv_is_printf(const struct omr_spirv_module *module, struct omr_instruction instruction)
{
	return instruction.opcode == SpvOpExtInst &&
	       omr_spirv_word(instruction, 4) == OpenCLstd_Printf &&
	       strcmp(omr_spirv_text(omr_spirv_definition(module, instruction.words[3]), 2),
		      "OpenCL.std") == 0;
}

/* Copies the words and checks the header. A zero word follows the copy, and marks the end. */
static bool copy_words(const void *bytes, size_t size, struct omr_spirv_module *module,
		       struct omr_error *err)
{
	module->word_count = size / sizeof(uint32_t);
	if (size % sizeof(uint32_t) || module->word_count < OMR_SPIRV_HEADER_WORDS ||
	    module->word_count > INT32_MAX)
		return omr_fail_damaged(err, "SPIR-V");
	module->words = calloc(module->word_count + 1, sizeof(uint32_t));
	if (!module->words)
		return omr_fail_memory(err);
	memcpy(module->words, bytes, size);
	module->bound = module->words[OMR_SPIRV_BOUND_WORD];
	/* The linker leaves no gaps between ids, and each takes words to define. */
	if (module->words[0] != SpvMagicNumber || !module->bound ||
	    module->bound > module->word_count)
		return omr_fail_damaged(err, "SPIR-V");
	module->ids = calloc(module->bound, sizeof(*module->ids));
	return module->ids || omr_fail_memory(err);
}

static bool extract(const void *image, size_t size, struct omr_spirv_module *module,
		    struct omr_error *err)
{
	struct omr_elf_section section;
	struct omr_image_identity identity;
	Elf *elf;
	bool ok;

	omr_image_identify(image, size, &identity);
	if (identity.kind != OMR_IMAGE_SPIRV)
		return omr_fail(err, OMR_ERR_UNSUPPORTED,
				"the image is for %s, not SPIR-V; " OMR_SPIRV_REBUILD,
				identity.architecture);
	if (memcmp(identity.code, ELFMAG, SELFMAG) != 0)
		return copy_words(identity.code, identity.size, module, err);
	if (!omr_elf_open(identity.code, identity.size, &elf, err))
		return false;
	if (omr_elf_section_named(elf, "__openmp_offload_spirv_0", &section) && section.data)
		ok = copy_words(section.data->d_buf, section.data->d_size, module, err);
	else
		ok = omr_fail_damaged(err, "sections");
	elf_end(elf);
	return ok;
}

static bool is_id(const struct omr_spirv_module *module, uint32_t id)
{
	return id && id < module->bound;
}

static bool annotate(struct omr_spirv_module *module, struct omr_instruction instruction)
{
	struct omr_spirv_id *id = omr_spirv_id(module, omr_spirv_word(instruction, 1));
	uint32_t decoration = omr_spirv_word(instruction, 2);

	if (!is_id(module, omr_spirv_word(instruction, 1)))
		return false;
	if (instruction.opcode == SpvOpName) {
		id->name = omr_spirv_text(instruction, 2);
	} else if (decoration == SpvDecorationConstant) {
		id->constant = true;
	} else if (decoration == SpvDecorationBuiltIn) {
		id->linkage = OMR_LINKAGE_BUILT_IN;
		id->built_in = omr_spirv_word(instruction, 3);
	} else if (decoration == SpvDecorationLinkageAttributes &&
		   id->linkage != OMR_LINKAGE_BUILT_IN) {
		id->name = omr_spirv_text(instruction, 3);
		id->linkage = instruction.words[instruction.length - 1] == SpvLinkageTypeImport
				      ? OMR_LINKAGE_IMPORTED
				      : OMR_LINKAGE_EXPORTED;
	}
	return true;
}

/* Records what the instruction defines, and keeps `*function` set to the enclosing function. */
static bool index_instruction(struct omr_spirv_module *module, struct omr_instruction instruction,
			      uint32_t *function)
{
	bool has_result, has_type;
	uint32_t id;

	if (instruction.opcode == SpvOpName || instruction.opcode == SpvOpDecorate)
		return annotate(module, instruction);
	if (instruction.opcode == SpvOpFunctionEnd)
		*function = 0;
	SpvHasResultAndType(instruction.opcode, &has_result, &has_type);
	if (!has_result)
		return true;

	id = omr_spirv_word(instruction, has_type ? 2 : 1);
	if (!is_id(module, id) || module->ids[id].definition)
		return false;
	if (instruction.opcode == SpvOpFunction)
		*function = id;
	module->ids[id].definition = instruction.words;
	module->ids[id].function = *function;
	return true;
}

static bool index_ids(struct omr_spirv_module *module, struct omr_error *err)
{
	const uint32_t *at = omr_spirv_first(module).words;
	const uint32_t *end = module->words + module->word_count;
	uint32_t function = 0;

	while (at < end) {
		struct omr_instruction instruction = instruction_at(at);

		if (!instruction.length || instruction.length > end - at ||
		    !index_instruction(module, instruction, &function))
			return omr_fail_damaged(err, "SPIR-V instructions");
		at += instruction.length;
	}
	return !function || omr_fail_damaged(err, "SPIR-V functions");
}

bool omr_spirv_module_read(const void *image, size_t size, struct omr_spirv_module *out,
			   struct omr_error *err)
{
	struct omr_spirv_module module = {0};

	if (!extract(image, size, &module, err) || !index_ids(&module, err)) {
		omr_spirv_module_free(&module);
		return false;
	}
	*out = module;
	return true;
}

void omr_spirv_module_free(struct omr_spirv_module *module)
{
	free(module->names.at);
	free(module->ids);
	free(module->words);
}
