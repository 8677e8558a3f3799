#include "tests/fuzz/device.h"

#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"

enum {
	SLOTS = 24,
	SLOT_SHIFT = 24, /* an address is a slot's number plus 1, above an offset */
	LARGEST_ALLOCATION = 256 << 10,
	VARIABLES = 4, /* names share them, as aliases do */
	VARIABLE_SIZE = 64,
	REFUSED_TRIPS = 13,
	FAULTING_TRIPS = 14,
};

struct slot {
	uint8_t *bytes;
	uint64_t size;
	bool for_entry;
};

struct omr_device {
	const struct omr_worker *worker;
	struct slot slots[SLOTS];
	uint64_t launched, finished;
	uint64_t faulting; /* a launch, counted from 1 */
	bool lost;
};

struct omr_module {
	uint64_t variables;
	const void *image;
	size_t size;
};

static uint8_t *bytes_at(struct omr_device *dev, uint64_t address, uint64_t size)
{
	uint64_t number = (address >> SLOT_SHIFT) - 1, offset = address % (1 << SLOT_SHIFT);

	CHECK(!dev->lost && number < SLOTS && dev->slots[number].bytes);
	CHECK(offset <= dev->slots[number].size && size <= dev->slots[number].size - offset);
	return dev->slots[number].bytes + offset;
}

static bool open_device(uint32_t index, const struct omr_settings *settings,
			struct omr_device **out, struct omr_error *err)
{
	(void)index;
	if (settings->device_number > settings->device_count)
		return omr_fail(err, OMR_ERR_SYSTEM, "no such device");
	CHECK(*out = calloc(1, sizeof(**out)));
	(*out)->worker = OMR_CONTAINER(settings, struct omr_worker, settings);
	return true;
}

static void close_device(struct omr_device *dev)
{
	for (size_t i = 0; i < SLOTS; i++)
		CHECK(!dev->slots[i].bytes);
	free(dev);
}

static bool allocate(struct omr_device *dev, uint64_t size, uint64_t *address,
		     struct omr_error *err)
{
	bool for_entry = dev->worker->request->body_case == OMR__REQUEST__BODY_CONSTRUCT;

	CHECK(!dev->lost && size);
	for (uint64_t i = 0; i < SLOTS && size <= LARGEST_ALLOCATION; i++)
		if (!dev->slots[i].bytes) {
			dev->slots[i] = (struct slot){calloc(1, size), size, for_entry};
			*address = (i + 1) << SLOT_SHIFT;
			return true;
		}
	return omr_fail(err, OMR_ERR_NO_MEMORY, "it is full");
}

static void release(struct omr_device *dev, uint64_t address, uint64_t size)
{
	struct slot *slot = dev->slots;

	while (slot < dev->slots + SLOTS && address != (uint64_t)(slot - dev->slots + 1)
							       << SLOT_SHIFT)
		slot++;
	CHECK(slot < dev->slots + SLOTS && slot->bytes && slot->size == size);
	free(slot->bytes);
	*slot = (struct slot){0};
}

static bool load(struct omr_device *dev, const void *image, size_t size, struct omr_symbol *symbols,
		 size_t count, struct omr_module **out, struct omr_error *err)
{
	struct omr_module module = {.image = image, .size = size};

	if (*(const char *)image == '!')
		return omr_fail(err, OMR_ERR_INVALID, "it is damaged");
	for (size_t i = 0; i < count; i++)
		if (symbols[i].kind == OMR_SYMBOL_VARIABLE && symbols[i].size > VARIABLE_SIZE)
			return omr_fail(err, OMR_ERR_INVALID, "%s is too large", symbols[i].name);
	if (!allocate(dev, (uint64_t)VARIABLES * VARIABLE_SIZE, &module.variables, err))
		return false;
	CHECK(*out = malloc(sizeof(module)));
	**out = module;
	for (size_t i = 0; i < count; i++) {
		uint64_t variable = (uint8_t)symbols[i].name[0] % VARIABLES;

		if (symbols[i].kind == OMR_SYMBOL_VARIABLE)
			symbols[i].address = module.variables + variable * VARIABLE_SIZE;
		else if (symbols[i].kind == OMR_SYMBOL_INDIRECT_FUNCTION)
			symbols[i].address = 0x100 + i;
		else
			symbols[i].kernel = (struct omr_kernel *)*out;
		symbols[i].may_print = symbols[i].name[0] == 'p';
	}
	return true;
}

static bool has_destructors(const struct omr_module *module)
{
	return module->size % 2;
}

static bool unload(struct omr_device *dev, struct omr_module *module, struct omr_error *err)
{
	(void)err;
	fuzz_touch(module->image, 1);
	release(dev, module->variables, (uint64_t)VARIABLES * VARIABLE_SIZE);
	free(module);
	return true;
}

static bool progress(struct omr_device *dev, bool wait, struct omr_progress *out,
		     struct omr_error *err)
{
	/* Without a wait, a launch is seen running once before it is seen to have finished. */
	uint64_t reached = wait ? dev->launched : dev->finished;

	dev->finished = omr_min(reached + 1, dev->launched);
	dev->lost |= dev->faulting && reached >= dev->faulting;
	*out = (struct omr_progress){.launches = dev->lost ? dev->faulting - 1 : reached};
	out->nanoseconds = 1000 * out->launches;
	out->idle = out->launches == dev->launched;
	return !dev->lost || omr_fail(err, OMR_ERR_FAULT, "it faulted");
}

static bool write_bytes(struct omr_device *dev, uint64_t to, const void *from, size_t size,
			struct omr_error *err)
{
	(void)err;
	memcpy(bytes_at(dev, to, size), from, size);
	return true;
}

static bool read_bytes(struct omr_device *dev, void *to, uint64_t from, size_t size,
		       uint64_t following, struct omr_error *err)
{
	(void)err;
	memcpy(to, bytes_at(dev, from, size + following), size);
	return true;
}

static bool copy(struct omr_device *dev, uint64_t to, uint64_t from, uint64_t size,
		 struct omr_error *err)
{
	(void)err;
	memmove(bytes_at(dev, to, size), bytes_at(dev, from, size), size);
	return true;
}

static bool launch(struct omr_device *dev, const struct omr_launch *launch, struct omr_error *err)
{
	CHECK(!dev->lost && launch->kernel && launch->abi_version >= 1 && launch->abi_version <= 3);
	fuzz_touch(launch->kernel, sizeof(struct omr_module));
	fuzz_touch(launch->arguments, launch->argument_count * sizeof(*launch->arguments));
	if (launch->trip_count == REFUSED_TRIPS)
		return omr_fail(err, OMR_ERR_UNSUPPORTED, "it does not fit");
	dev->launched++;
	if (launch->trip_count == FAULTING_TRIPS && !dev->faulting)
		dev->faulting = dev->launched;
	return true;
}

const struct omr_backend fuzz_backend = {
	.open = open_device,
	.close = close_device,
	.load = load,
	.has_destructors = has_destructors,
	.unload = unload,
	.allocate = allocate,
	.release = release,
	.write = write_bytes,
	.read = read_bytes,
	.copy = copy,
	.launch = launch,
	.progress = progress,
};

void fuzz_device_audit(const struct omr_worker *worker)
{
	struct omr_device *dev = worker->device;
	size_t entries = 0, allocations = 0;

	if (!dev || dev->lost)
		return;
	for (struct omr_entry *entry = NULL; (entry = omr_table_next(&worker->table, entry));) {
		/* The program may free the memory that it has associated. */
		if (entry->origin != OMR_ORIGIN_FUNCTION && entry->origin != OMR_ORIGIN_ASSOCIATED)
			bytes_at(dev, entry->device, entry->host.end - entry->host.begin);
		entries += omr_entry_is_counted(entry);
	}
	for (size_t i = 0; i < SLOTS; i++)
		allocations += dev->slots[i].for_entry;
	CHECK(entries == allocations);
}
