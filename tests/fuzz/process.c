#include "tests/fuzz/process.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/fuzz.h"

int __sanitizer_install_malloc_and_free_hooks(void (*allocated)(const volatile void *, size_t),
					      void (*freed)(const volatile void *));

extern uint8_t __start_fuzz_bss[], __stop_fuzz_bss[];
extern uint8_t __start_fuzz_data[] __attribute__((weak)), __stop_fuzz_data[] __attribute__((weak));

static _Thread_local bool alive;
static const volatile void *blocks[1 << 20];
static size_t block_count;
static jmp_buf end;

/* The sections hold ASan's red zones too, and the fuzzer has nothing to learn from this file. */
#define UNWATCHED __attribute__((no_sanitize("address", "coverage", "undefined"), noinline))

UNWATCHED static void note_allocation(const volatile void *block, size_t size)
{
	(void)size;
	if (!alive)
		return;
	CHECK(block_count < OMR_LENGTH(blocks));
	blocks[block_count++] = block;
}

UNWATCHED static void note_release(const volatile void *block)
{
	for (size_t i = alive ? block_count : 0; i-- > 0;)
		if (blocks[i] == block) {
			blocks[i] = blocks[--block_count];
			return;
		}
}

/* Volatile, so that it does not become a call of memcpy(), which ASan checks. NULL is zeros. */
UNWATCHED static void copy(volatile uint8_t *to, const uint8_t *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		to[i] = from ? from[i] : 0;
}

void fuzz_process_run(void (*life)(void))
{
	size_t data_size = (uintptr_t)__stop_fuzz_data - (uintptr_t)__start_fuzz_data;
	static uint8_t *first_data;

	if (!first_data) {
		/* Or its buffer would be made by one life, freed, and used by the next. */
		setvbuf(stdout, NULL, _IONBF, 0);
		CHECK(first_data = malloc(data_size + 1));
		copy(first_data, __start_fuzz_data, data_size);
		CHECK(__sanitizer_install_malloc_and_free_hooks(note_allocation, note_release));
	}
	alive = true;
	if (!setjmp(end))
		life();
	alive = false;

	while (block_count)
		free((void *)blocks[--block_count]);
	copy(__start_fuzz_data, first_data, data_size);
	copy(__start_fuzz_bss, NULL, (uintptr_t)__stop_fuzz_bss - (uintptr_t)__start_fuzz_bss);
}

void fuzz_process_end(void)
{
	longjmp(end, 1);
}

void *fuzz_scratch(size_t size)
{
	static void *block;

	if (!block)
		CHECK(!alive && posix_memalign(&block, 64, size) == 0);
	return block;
}
