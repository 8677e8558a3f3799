/* Any bytes as a SPIR-V image: read, bound and edited, as it is before OpenCL sees it. */
#include <stdlib.h>
#include <string.h>

#include "core/image/spirv/image.h"
#include "plugins/spirv/rewrite/rewrite.h"
#include "tests/fuzz/fuzz.h"

/* Most changes to bytes break the chain of instructions, so half of all change one operand. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	size_t count = size / sizeof(uint32_t);
	uint32_t word;

	if (count <= OMR_SPIRV_HEADER_WORDS || fuzz_below(&seed, 2))
		return LLVMFuzzerMutate(data, size, room);
	memcpy(&word, data + fuzz_below(&seed, count) * sizeof(word), sizeof(word));
	/* The high half, where a first word has its length, stays. */
	memcpy(data + fuzz_below(&seed, count) * sizeof(word), &word, sizeof(uint16_t));
	return size;
}

static void check_kernels(const struct omr_spirv_image *image)
{
	for (size_t i = 0; i < image->kernels.count; i++) {
		const struct omr_spirv_kernel *kernel = &image->kernels.at[i];
		const char *name = kernel->info.name;

		CHECK(omr_kernel_mode_name(kernel->info.mode));
		CHECK(strcmp(omr_spirv_image_kernel(image, name)->info.name, name) == 0);
		CHECK(kernel->info.parameter_size && omr_spirv_takes_pointer(image, kernel, 0));
	}
}

/* What the edits write is a module again, with its ids in bounds and none defined twice. */
static void check_edited(const omr_spirv_words *words, size_t entry_points)
{
	struct omr_spirv_module module;
	struct omr_error err;

	if (!omr_spirv_module_read(words->at, words->count * sizeof(*words->at), &module, &err)) {
		/* Reading alone insists on few unused ids, and the edits drop instructions. */
		CHECK(words->at[OMR_SPIRV_BOUND_WORD] > words->count);
		return;
	}
	OMR_SPIRV_FOREACH(instruction, &module)
		entry_points -= instruction.opcode == SpvOpEntryPoint;
	CHECK(entry_points == 0);
	for (uint32_t id = 1; id < module.bound; id++)
		CHECK(module.ids[id].linkage != OMR_LINKAGE_EXPORTED);
	omr_spirv_module_free(&module);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct omr_spirv_image image;
	omr_spirv_words variables = {0}, words;
	struct omr_error err;

	if (!omr_spirv_image_read(data, size, &image, &err)) {
		fuzz_refused(err.text);
		return 0;
	}
	check_kernels(&image);
	for (size_t i = 0; i < image.module.names.count; i++) {
		uint32_t id = omr_spirv_variable(&image.module, image.module.names.at[i].name);

		CHECK(!id || omr_array_push(&variables, id, &err));
	}
	if (omr_spirv_rewrite(&image.module, &variables, &words, &err)) {
		check_edited(&words, image.kernels.count + (variables.count ? 2 : 0));
		free(words.at);
	} else {
		fuzz_refused(err.text);
	}
	free(variables.at);
	omr_spirv_image_free(&image);
	return 0;
}
