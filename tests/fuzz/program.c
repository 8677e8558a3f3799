#include "tests/fuzz/program.h"

#include <elf.h>
#include <string.h>

#include "client/runtime/api/entry.h"
#include "core/mapping/construct.h"
#include "tests/fuzz/fuzz.h"

#define LARGE (80 << 10) /* two blocks */

static struct {
	char before[8], array[64], between[8];
	struct {
		char head[8];
		char *pointer; /* attached, so no download may overwrite it */
		char tail[8];
	} node;
	char global[16], after[8];
} memory, expected;

/* ASan guards this one, as all of it is named. */
static char large[LARGE];
static char kernel;
static omr_span_list asked_for;

static const struct omr_abi_location here = {.text = ";a.c;main;3;1;;"};
static const Elf64_Ehdr code = {ELFMAG, .e_machine = EM_X86_64};
static const struct omr_abi_image image = {(const char *)&code, .end = (const char *)(&code + 1)};
static const struct omr_abi_short_entry entries[] = {
	{&kernel, .name = "kernel"},
	{memory.global, "global", .size = sizeof(memory.global)},
};
static const struct omr_abi_binary binary = {1, &image, (const char *)entries,
					     (const char *)(entries + OMR_LENGTH(entries))};

void fuzz_program_check(void)
{
	struct omr_cursor cursor = omr_cursor_start(&asked_for);

	for (uint64_t size, at; (size = omr_cursor_run(&cursor, &at));
	     omr_cursor_advance(&cursor, size))
		memcpy((char *)&expected + (at - (uintptr_t)&memory), (const void *)at, size);
	asked_for.count = 0;
	CHECK(memcmp((const char *)&memory, (const char *)&expected, sizeof(memory)) == 0);
}

static void ask_for(const char *begin, uint64_t size, uint64_t repeats, uint64_t stride)
{
	struct omr_span span = {(uintptr_t)begin, size, repeats, stride};
	struct omr_error err;

	CHECK(omr_array_push(&asked_for, span, &err));
}

static void map(omr_tgt_data_entry *directive, void *base, void *begin, int64_t size, int64_t type)
{
	static const char *const name = ";a[0:8];a.c;2;6;;";

	directive(&here, 0, 1, &base, &begin, &size, &type, &name, NULL);
}

static void launch(void *begin, int64_t size, int64_t type)
{
	struct omr_abi_arguments arguments = {
		.maps = {1, &begin, &begin, &size,
			 .types = &(int64_t){type | OMR_MAP_TARGET_PARAM}}};

	arguments.version = 3;
	omr_tgt_kernel(&here, 0, 1, 1, &kernel, &arguments);
}

static void launch_for_array(void)
{
	ask_for(memory.array + 8, 24, 0, 0);
	launch(memory.array + 8, 24, OMR_MAP_TO | OMR_MAP_FROM);
}

static void launch_for_blocks(void)
{
	launch(large, LARGE, OMR_MAP_FROM);
}

static void launch_for_nothing(void)
{
	launch(memory.global, sizeof(memory.global), OMR_MAP_TO);
}

static void launch_in_error(void)
{
	launch(memory.between, sizeof(memory.between), OMR_MAP_FROM | OMR_MAP_PRESENT);
}

static void enter_for_address(void)
{
	map(omr_tgt_data_begin, memory.array, memory.array, sizeof(memory.array),
	    OMR_MAP_TO | OMR_MAP_RETURN_PARAM);
}

static void update_around_pointer(void)
{
	map(omr_tgt_data_begin, &memory.node, &memory.node, sizeof(memory.node), OMR_MAP_TO);
	map(omr_tgt_data_begin, &memory.node.pointer, memory.array, sizeof(memory.array),
	    OMR_MAP_TO | OMR_MAP_PTR_AND_OBJ);
	ask_for(memory.node.head, sizeof(memory.node.head), 1, 16);
	map(omr_tgt_data_update, &memory.node, &memory.node, sizeof(memory.node), OMR_MAP_FROM);
}

static void find_address(void)
{
	omr_api_get_mapped_ptr(memory.global + 4, 0);
}

static void allocate(void)
{
	omr_api_free(omr_api_alloc(64, 0), 0);
}

static void read_rectangle(void)
{
	const size_t volume[] = {3, 4}, offsets[] = {1, 2}, dimensions[] = {8, 8};

	ask_for(memory.array + 10, 4, 2, 8);
	omr_api_memcpy_rect(memory.array, (void *)0x1000, 1, 2, volume, offsets, offsets,
			    dimensions, dimensions, omr_api_num_devices(), 0);
}

static void copy_within_server(void)
{
	omr_api_memcpy((void *)0x1000, (void *)0x2000, 32, 0, 0, 0, 1);
}

static void copy_between_servers(void)
{
	omr_api_memcpy((void *)0x1000, (void *)0x2000, 32, 0, 0, 0, 2);
}

static void reload(void)
{
	omr_tgt_unregister_lib(&binary);
	omr_tgt_register_lib(&binary);
}

void fuzz_program_step(unsigned number)
{
	static void (*const steps[])(void) = {
		launch_for_array,
		launch_for_blocks,
		launch_for_nothing,
		launch_in_error,
		enter_for_address,
		update_around_pointer,
		find_address,
		allocate,
		read_rectangle,
		copy_within_server,
		copy_between_servers,
		reload,
		omr_api_dump_mapping_tables,
	};

	if (!memory.node.pointer) {
		memset(&memory, '-', sizeof(memory));
		memory.node.pointer = memory.array;
		expected = memory;
		omr_tgt_register_lib(&binary);
	}
	steps[number % OMR_LENGTH(steps)]();
	fuzz_program_check();
}
