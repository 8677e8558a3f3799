/* What the methods in a command buffer do: semaphores, copies, fills, and handing on launches. */
#include "tests/mock_nvidia/mock.h"

#include <stdatomic.h>
#include <string.h>
#include <time.h>

/* Methods of the channel itself, whatever the subchannel. */
enum {
	QUEUE_SEMAPHORE_ADDRESS = 0x5c,
	QUEUE_SEMAPHORE_VALUE = 0x64,
	QUEUE_SEMAPHORE_RUN = 0x6c,
	QUEUE_METHOD_LIMIT = 0x100,
};

enum {
	COPY_SUBCHANNEL = 4,
	COPY_SEMAPHORE_ADDRESS = 0x240,
	COPY_SEMAPHORE_VALUE = 0x248,
	COPY_RUN = 0x300,
	COPY_SOURCE = 0x400,
	COPY_TARGET = 0x408,
	COPY_SOURCE_PITCH = 0x410,
	COPY_TARGET_PITCH = 0x414,
	COPY_ROW_LENGTH = 0x418,
	COPY_ROWS = 0x41c,
	COPY_FILL_VALUES = 0x700,
	COPY_ELEMENT_LAYOUT = 0x708,
};

enum {
	COMPUTE_WIDE_SEMAPHORE_VALUE = 0x158,
	COMPUTE_WIDE_SEMAPHORE_ADDRESS = 0x160,
	COMPUTE_WIDE_SEMAPHORE_RUN = 0x168,
	COMPUTE_INLINE_SIZE = 0x180,
	COMPUTE_INLINE_TARGET = 0x188,
	COMPUTE_INLINE_START = 0x1b0,
	COMPUTE_INLINE_DATA = 0x1b4,
	COMPUTE_LAUNCH_ADDRESS = 0x2b4,
	COMPUTE_LAUNCH_RUN = 0x2c0,
	COMPUTE_DESCRIPTOR_ADDRESS = 0x318,
	COMPUTE_DESCRIPTOR_DATA = 0x320,
	COMPUTE_SEMAPHORE_ADDRESS = 0x1b00,
	COMPUTE_SEMAPHORE_VALUE = 0x1b08,
	COMPUTE_SEMAPHORE_RUN = 0x1b0c,
};

static uint32_t operand(const uint32_t *registers, uint32_t method)
{
	return registers[method / 4];
}

/* A 64-bit operand takes two methods, in either order. */
static uint64_t high_first(const uint32_t *registers, uint32_t method)
{
	return join(operand(registers, method), operand(registers, method + 4));
}

static uint64_t low_first(const uint32_t *registers, uint32_t method)
{
	return join(operand(registers, method + 4), operand(registers, method));
}

void release_semaphore(struct channel *channel, struct release release)
{
	uint64_t value = release.wide ? release.value : (uint32_t)release.value;
	uint64_t size = release.timed ? 16 : release.wide ? 8 : 4;
	void *target = channel_access(channel, release.address, size);
	struct timespec now;

	if (!target)
		return;
	/* The value goes last, as libcuda reads the time once it has seen the value. */
	if (release.timed) {
		clock_gettime(CLOCK_MONOTONIC, &now);
		((uint64_t *)target)[1] = (uint64_t)(now.tv_sec * 1000000000 + now.tv_nsec);
	}
	if (size == 4)
		atomic_store((_Atomic uint32_t *)target, (uint32_t)value);
	else
		atomic_store((_Atomic uint64_t *)target, value);
}

/* False while it has to wait. */
static bool run_queue_semaphore(struct channel *channel, const uint32_t *registers, uint32_t flags)
{
	enum {
		WAIT_EQUAL,
		RELEASE,
		WAIT_AT_LEAST,
		WAIT_AT_LEAST_WRAPPING,
		WAIT_ANY_BIT
	};
	uint64_t address = low_first(registers, QUEUE_SEMAPHORE_ADDRESS);
	uint64_t value = low_first(registers, QUEUE_SEMAPHORE_VALUE), found;
	bool wide = bits(flags, 24, 1), timed = bits(flags, 25, 1);
	uint32_t operation = bits(flags, 0, 3);
	void *memory;

	if (operation == RELEASE) {
		release_semaphore(channel, (struct release){address, value, wide, timed});
		return true;
	}
	memory = channel_access(channel, address, wide ? 8 : 4);
	if (!memory)
		return false;
	found = wide ? *(_Atomic uint64_t *)memory : *(_Atomic uint32_t *)memory;
	if (!wide)
		value = (uint32_t)value;
	switch (operation) {
	case WAIT_EQUAL:
		return found == value;
	case WAIT_AT_LEAST:
		return found >= value;
	case WAIT_AT_LEAST_WRAPPING:
		return wide ? (int64_t)(found - value) >= 0 : (int32_t)(found - value) >= 0;
	case WAIT_ANY_BIT:
		return found & value;
	default:
		give_up("this kind of semaphore is not implemented");
	}
}

static void copy_rows(struct channel *channel, const uint32_t *registers, uint32_t flags)
{
	enum {
		FROM_FIRST_FILL_VALUE = 4
	};
	bool has_rows = bits(flags, 9, 1), has_elements = bits(flags, 10, 1);
	uint32_t layout = has_elements ? operand(registers, COPY_ELEMENT_LAYOUT) : 0;
	uint64_t rows = has_rows ? operand(registers, COPY_ROWS) : 1;
	uint64_t part_size = bits(layout, 16, 2) + 1, parts = bits(layout, 24, 2) + 1;
	uint64_t size = operand(registers, COPY_ROW_LENGTH) * part_size * parts;
	uint64_t source = high_first(registers, COPY_SOURCE);
	uint64_t target = high_first(registers, COPY_TARGET);
	bool fills = bits(layout, 0, 3) >= FROM_FIRST_FILL_VALUE;

	for (uint64_t row = 0; size && row < rows; row++) {
		char *to = channel_access(channel, target, size);
		const void *from = fills ? &registers[COPY_FILL_VALUES / 4]
					 : channel_access(channel, source, size);

		if (!to || !from)
			return;
		if (fills)
			for (uint64_t done = 0; done < size; done += part_size)
				memcpy(to + done, from, part_size);
		else
			memmove(to, from, size);
		source += operand(registers, COPY_SOURCE_PITCH);
		target += operand(registers, COPY_TARGET_PITCH);
	}
}

static void run_copy(struct channel *channel, const uint32_t *registers, uint32_t flags)
{
	enum {
		NO_SEMAPHORE = 0,
		TIMED_SEMAPHORE = 2
	};
	uint32_t semaphore = bits(flags, 3, 2);
	bool moves_data = bits(flags, 0, 2);
	struct release release = {
		.address = high_first(registers, COPY_SEMAPHORE_ADDRESS),
		.value = low_first(registers, COPY_SEMAPHORE_VALUE),
		.wide = bits(flags, 27, 1),
		.timed = semaphore == TIMED_SEMAPHORE,
	};

	if (moves_data)
		copy_rows(channel, registers, flags);
	if (semaphore != NO_SEMAPHORE)
		release_semaphore(channel, release);
}

/* Small copies, kernel parameters and code come inside the command buffer. */
static void write_inline(struct channel *channel, struct engines *engines, uint32_t data)
{
	uint64_t address = high_first(engines->compute, COMPUTE_INLINE_TARGET);
	uint32_t left = operand(engines->compute, COMPUTE_INLINE_SIZE) - engines->inline_bytes_done;
	uint32_t size = left < sizeof(data) ? left : sizeof(data);
	void *target;

	if (size && (target = channel_access(channel, address + engines->inline_bytes_done, size)))
		memcpy(target, &data, size);
	engines->inline_bytes_done += size;
}

/* A descriptor that comes inside the command buffer is launched by its last word. */
static void write_descriptor(struct channel *channel, const uint32_t *registers, uint32_t offset,
			     uint32_t data)
{
	const uint64_t address_mask = (1ull << 49) - 1;
	uint64_t address = (high_first(registers, COMPUTE_DESCRIPTOR_ADDRESS) & address_mask) << 8;
	uint32_t *target = channel_access(channel, address + offset, sizeof(data));

	if (!target)
		return;
	*target = data;
	if (offset + sizeof(data) == launch_descriptor_size())
		launch(channel, address);
}

static void run_compute(struct channel *channel, struct engines *engines, uint32_t method,
			uint32_t data)
{
	enum {
		RELEASE = 0
	};
	const uint32_t *registers = engines->compute;
	struct release release;

	switch (method) {
	case COMPUTE_INLINE_START:
		engines->inline_bytes_done = 0;
		launch_note_write(high_first(registers, COMPUTE_INLINE_TARGET),
				  operand(registers, COMPUTE_INLINE_SIZE));
		break;
	case COMPUTE_INLINE_DATA:
		write_inline(channel, engines, data);
		break;
	case COMPUTE_LAUNCH_RUN:
		launch(channel, (uint64_t)operand(registers, COMPUTE_LAUNCH_ADDRESS) << 8);
		break;
	case COMPUTE_SEMAPHORE_RUN:
		release = (struct release){
			.address = high_first(registers, COMPUTE_SEMAPHORE_ADDRESS),
			.value = operand(registers, COMPUTE_SEMAPHORE_VALUE),
			.timed = !bits(data, 28, 1),
		};
		if (bits(data, 0, 2) == RELEASE)
			release_semaphore(channel, release);
		break;
	case COMPUTE_WIDE_SEMAPHORE_RUN:
		release = (struct release){
			.address = low_first(registers, COMPUTE_WIDE_SEMAPHORE_ADDRESS),
			.value = low_first(registers, COMPUTE_WIDE_SEMAPHORE_VALUE),
			.wide = bits(data, 12, 1),
			.timed = !bits(data, 3, 2),
		};
		if (bits(data, 0, 2) == RELEASE)
			release_semaphore(channel, release);
		break;
	default:
		if (method - COMPUTE_DESCRIPTOR_DATA < launch_descriptor_size())
			write_descriptor(channel, registers, method - COMPUTE_DESCRIPTOR_DATA,
					 data);
	}
}

/* False if the method has to be tried again later. */
bool engines_execute(struct channel *channel, struct engines *engines, unsigned subchannel,
		     uint32_t method, uint32_t data)
{
	if (method < QUEUE_METHOD_LIMIT) {
		engines->queue[method / 4] = data;
		if (method == QUEUE_SEMAPHORE_RUN &&
		    !run_queue_semaphore(channel, engines->queue, data))
			return false;
	} else if (subchannel == COPY_SUBCHANNEL) {
		engines->copy[method / 4] = data;
		if (method == COPY_RUN)
			run_copy(channel, engines->copy, data);
	} else {
		engines->compute[method / 4] = data;
		run_compute(channel, engines, method, data);
	}
	log_line(LOG_METHODS, "subchannel %u method %#x data %#x", subchannel, method, data);
	return true;
}
