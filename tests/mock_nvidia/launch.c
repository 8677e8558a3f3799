/* Kernel launches. None is run: it is logged, and then either completes at once or faults. */
#include "tests/mock_nvidia/mock.h"

#include <stdio.h>
#include <stdlib.h>

/* One that is left out has no bits, and so reads as 0. */
struct field {
	unsigned word, first_bit, bits;
};

struct release_fields {
	struct field enabled, address_low, address_high, value_low, value_high, wide, untimed;
};

/* Where things are in a launch descriptor, which changes with each generation. */
struct layout {
	size_t size;
	struct field grid[3], block[3];
	/* The first bank of constants holds the driver's data and then the kernel's parameters. */
	struct field bank_low, bank_high;
	unsigned bank_shift, parameters_offset;
	/* Semaphores that the GPU releases when the kernel has ended. */
	struct release_fields releases[2];
};

static const struct layout ampere = {
	.size = 256,
	.grid = {{12, 0, 32}, {13, 0, 16}, {14, 0, 16}},
	.block = {{18, 16, 16}, {19, 0, 16}, {19, 16, 16}},
	.bank_low = {32, 0, 32},
	.bank_high = {33, 0, 17},
	.parameters_offset = 0x160,
	.releases[0] = {.enabled = {4, 10, 1},
			.address_low = {23, 0, 32},
			.address_high = {24, 0, 8},
			.value_low = {25, 0, 32},
			.untimed = {24, 31, 1}},
	.releases[1] = {.enabled = {4, 11, 1},
			.address_low = {26, 0, 32},
			.address_high = {27, 0, 8},
			.value_low = {28, 0, 32},
			.untimed = {27, 31, 1}},
};

static const struct layout hopper = {
	.size = 384,
	.grid = {{32, 0, 32}, {33, 0, 16}, {34, 0, 16}},
	.block = {{36, 0, 16}, {36, 16, 16}, {37, 0, 8}},
	.bank_low = {48, 0, 32},
	.bank_high = {49, 0, 19},
	.bank_shift = 6,
	.parameters_offset = 0x210,
	.releases[0] = {.enabled = {10, 0, 1},
			.address_low = {20, 0, 32},
			.address_high = {21, 0, 25},
			.value_low = {22, 0, 32},
			.value_high = {23, 0, 32},
			.wide = {10, 12, 1},
			.untimed = {10, 1, 2}},
	.releases[1] = {.enabled = {10, 16, 1},
			.address_low = {24, 0, 32},
			.address_high = {25, 0, 25},
			.value_low = {26, 0, 32},
			.value_high = {27, 0, 32},
			.wide = {10, 28, 1},
			.untimed = {10, 17, 2}},
};

/* A descriptor says where the parameters are. Only the write that put them there has their size. */
static struct {
	uint64_t address, size;
} recent_writes[16];

static const struct layout *layout(void)
{
	return settings.hopper ? &hopper : &ampere;
}

size_t launch_descriptor_size(void)
{
	return layout()->size;
}

void launch_note_write(uint64_t address, uint64_t size)
{
	static size_t next;

	recent_writes[next].address = address;
	recent_writes[next].size = size;
	next = (next + 1) % LENGTH(recent_writes);
}

/* Forgets the write, or a later kernel with no parameters might seem to have these. */
static uint64_t take_size_written_at(uint64_t address)
{
	for (size_t i = 0; i < LENGTH(recent_writes); i++) {
		if (recent_writes[i].address == address) {
			recent_writes[i].address = 0;
			return recent_writes[i].size;
		}
	}
	return 0;
}

static uint32_t get(const uint32_t *descriptor, struct field field)
{
	return bits(descriptor[field.word], field.first_bit, field.bits);
}

static uint64_t get_wide(const uint32_t *descriptor, struct field high, struct field low)
{
	return join(get(descriptor, high), get(descriptor, low));
}

/* In memory order, in groups of 8 bytes. */
static char *parameters_in_hex(const uint32_t *descriptor)
{
	uint64_t bank = get_wide(descriptor, layout()->bank_high, layout()->bank_low);
	uint64_t address = (bank << layout()->bank_shift) + layout()->parameters_offset;
	uint64_t size = take_size_written_at(address);
	const uint8_t *bytes = memory_translate(address, size);
	char *text = allocate(3 * size + 1), *end = text;

	for (size_t i = 0; bytes && i < size; i++)
		end += sprintf(end, i % 8 ? "%02x" : " %02x", bytes[i]);
	return text;
}

static void log_launch(unsigned number, unsigned gpu, const uint32_t *descriptor)
{
	const struct field *grid = layout()->grid, *block = layout()->block;
	char *parameters = parameters_in_hex(descriptor);

	log_line(LOG_LAUNCHES, "launch %u gpu %u grid %u,%u,%u block %u,%u,%u parameters%s", number,
		 gpu, get(descriptor, grid[0]), get(descriptor, grid[1]), get(descriptor, grid[2]),
		 get(descriptor, block[0]), get(descriptor, block[1]), get(descriptor, block[2]),
		 parameters);
	free(parameters);
}

static void complete(struct channel *channel, const uint32_t *descriptor)
{
	for (size_t i = 0; i < LENGTH(layout()->releases); i++) {
		const struct release_fields *fields = &layout()->releases[i];
		struct release release = {
			.address = get_wide(descriptor, fields->address_high, fields->address_low),
			.value = get_wide(descriptor, fields->value_high, fields->value_low),
			.wide = get(descriptor, fields->wide),
			.timed = !get(descriptor, fields->untimed),
		};

		if (get(descriptor, fields->enabled))
			release_semaphore(channel, release);
	}
}

void launch(struct channel *channel, uint64_t descriptor_address)
{
	static unsigned launches;
	const uint32_t *descriptor = channel_access(channel, descriptor_address, layout()->size);

	if (!descriptor)
		return;
	/* libcuda also sends descriptors that have no grid and are no kernel. */
	if (get(descriptor, layout()->grid[0])) {
		launches++;
		if (settings.topics & LOG_LAUNCHES)
			log_launch(launches, channel_gpu(channel), descriptor);
		if (launches == settings.faulting_launch) {
			channel_fault(channel);
			return;
		}
	}
	complete(channel, descriptor);
}
