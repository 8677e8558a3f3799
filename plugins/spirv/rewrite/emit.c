#include "plugins/spirv/rewrite/emit.h"

#include <stdio.h>
#include <string.h>

void omr_emit_words(struct omr_rewriter *rewriter, omr_spirv_words *to, const uint32_t *words,
		    size_t count)
{
	rewriter->failed = rewriter->failed || !omr_array_reserve(to, count, rewriter->err);
	if (rewriter->failed || !count)
		return;
	memcpy(to->at + to->count, words, count * sizeof(*words));
	to->count += count;
}

void omr_emit_end(struct omr_rewriter *rewriter, omr_spirv_words *to, size_t start)
{
	if (rewriter->failed)
		return;
	if (to->count - start > UINT16_MAX) {
		omr_error_set(rewriter->err, OMR_ERR_UNSUPPORTED,
			      "an instruction is too long for SPIR-V");
		rewriter->failed = true;
		return;
	}
	to->at[start] &= SpvOpCodeMask;
	to->at[start] |= (uint32_t)(to->count - start) << SpvWordCountShift;
}

void omr_emit_instruction(struct omr_rewriter *rewriter, omr_spirv_words *to, const uint32_t *words,
			  size_t count)
{
	size_t start = to->count;

	omr_emit_words(rewriter, to, words, count);
	omr_emit_end(rewriter, to, start);
}

void omr_emit_named_words(struct omr_rewriter *rewriter, omr_spirv_words *to, const char *text,
			  const uint32_t *words, size_t count)
{
	uint32_t padded[16] = {0};
	size_t start = to->count;

	snprintf((char *)padded, sizeof(padded), "%s", text);
	omr_emit_words(rewriter, to, words, count);
	omr_emit_words(rewriter, to, padded, omr_spirv_text_words((char *)padded));
	omr_emit_end(rewriter, to, start);
}

uint32_t omr_emit_with_id(struct omr_rewriter *rewriter, omr_spirv_words *to, size_t position,
			  const uint32_t *words, size_t count)
{
	uint32_t id = rewriter->bound++;
	size_t start = to->count;

	omr_emit_words(rewriter, to, words, position);
	omr_emit_words(rewriter, to, &id, 1);
	omr_emit_words(rewriter, to, words + position, count - position);
	omr_emit_end(rewriter, to, start);
	return id;
}

uint32_t omr_emit_type_words(struct omr_rewriter *rewriter, const uint32_t *words, size_t count)
{
	bool may_repeat = words[0] == SpvOpTypePointer || words[0] == SpvOpTypeArray;

	OMR_SPIRV_FOREACH(type, rewriter->module) {
		if (may_repeat || type.opcode == SpvOpFunction)
			break;
		if (type.opcode == words[0] && type.length == count + 1 &&
		    memcmp(type.words + 2, words + 1, (count - 1) * sizeof(*words)) == 0)
			return type.words[1];
	}
	return omr_emit_with_id(rewriter, &rewriter->globals, 1, words, count);
}
