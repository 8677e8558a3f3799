/*
 * Holds the words of an untrusted SPIR-V module, and an index of its ids.
 *
 * Every lookup is safe: an id that is not defined gives an empty OpNop, and an operand that an
 * instruction lacks reads as 0, which is never an id.
 */
#ifndef OMR_CORE_IMAGE_SPIRV_MODULE_H
#define OMR_CORE_IMAGE_SPIRV_MODULE_H

#include <spirv/unified1/spirv.h>

#include "core/image/identify.h"
#include "core/util/array.h"

#define OMR_SPIRV_REBUILD "rebuild every file with clang-22 " OMR_SPIRV_FLAGS

enum {
	OMR_SPIRV_BOUND_WORD = 3,
	OMR_SPIRV_HEADER_WORDS = 5,
};

struct omr_instruction {
	SpvOp opcode;
	uint32_t length; /* in words; 0 after the last instruction */
	const uint32_t *words;
};

enum omr_linkage {
	OMR_LINKAGE_HIDDEN,
	OMR_LINKAGE_EXPORTED,
	OMR_LINKAGE_IMPORTED,
	OMR_LINKAGE_BUILT_IN,
};

struct omr_spirv_id {
	const uint32_t *definition;
	const char *name; /* or NULL */
	enum omr_linkage linkage;
	bool constant;
	bool name_repeats; /* another id has the same name; set by omr_spirv_link() */
	uint32_t built_in; /* the SpvBuiltIn, with OMR_LINKAGE_BUILT_IN */
	uint32_t function; /* the function that the id is, or is defined in; else 0 */
	uint32_t same_as;  /* the id that replaces this one once the module is linked; else 0 */
};

struct omr_spirv_name {
	const char *name;
	uint32_t id;
	bool exported;
};

struct omr_spirv_module {
	uint32_t *words;
	size_t word_count;
	uint32_t bound;
	struct omr_spirv_id *ids;
	OMR_ARRAY(struct omr_spirv_name) names; /* of the functions and variables defined, sorted */
};

/* Reads a bare module, or one inside clang's ELF file or offload wrapper. Copies the words. */
bool omr_spirv_module_read(const void *image, size_t size, struct omr_spirv_module *out,
			   struct omr_error *err);
void omr_spirv_module_free(struct omr_spirv_module *module);

/*
 * Finishes the work of spirv-link, by setting `same_as`: resolves functions that other files
 * define, and merges variables that several files define. Fails if anything is missing.
 */
bool omr_spirv_link(struct omr_spirv_module *module, struct omr_error *err);
/* Returns the id of the exported variable with that name, or 0. The module must be linked. */
uint32_t omr_spirv_variable(const struct omr_spirv_module *module, const char *name);

struct omr_instruction omr_spirv_first(const struct omr_spirv_module *module);
struct omr_instruction omr_spirv_next(struct omr_instruction instruction);
struct omr_instruction omr_spirv_definition(const struct omr_spirv_module *module, uint32_t id);

#define OMR_SPIRV_FOREACH(instruction, module)                                                   \
	for (struct omr_instruction instruction = omr_spirv_first(module); (instruction).length; \
	     (instruction) = omr_spirv_next(instruction))

static inline struct omr_spirv_id *omr_spirv_id(const struct omr_spirv_module *module, uint32_t id)
{
	return &module->ids[id < module->bound ? id : 0];
}

/* Returns the id that replaces `id` in the linked module, or else `id` itself. */
static inline uint32_t omr_spirv_linked_id(const struct omr_spirv_module *module, uint32_t id)
{
	uint32_t other = omr_spirv_id(module, id)->same_as;

	return other ? other : id;
}

/* Returns a word of the instruction, or 0 if it is too short. Word 0 holds the opcode. */
static inline uint32_t omr_spirv_word(struct omr_instruction instruction, uint32_t index)
{
	return index < instruction.length ? instruction.words[index] : 0;
}

/* Returns the string that starts at word `index`, or "" if it does not end in the instruction. */
const char *omr_spirv_text(struct omr_instruction instruction, uint32_t index);
uint32_t omr_spirv_text_words(const char *text);

/* Returns the id of element `index` of a constant array or struct, or 0. */
uint32_t omr_spirv_element(const struct omr_spirv_module *module, uint32_t id, uint32_t index);
/* Returns the low word of a constant, or 0 if the id is not a constant. */
uint32_t omr_spirv_value(const struct omr_spirv_module *module, uint32_t id);

bool omr_spirv_is_printf(const struct omr_spirv_module *module, struct omr_instruction instruction);

#endif
