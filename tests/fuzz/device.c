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

static struct fuzz_device {
	const struct omr_worker *worker;
	struct slot slots[SLOTS];
	uint64_t launched, finished;
	uint64_t faulting; /* a launch, counted from 1 */
	bool lost;
} device;

struct fuzz_module {
	uint64_t variables;
	const void *image;
};

static uint8_t *bytes_at(uint64_t address, uint64_t size)
{
	uint64_t number = (address >> SLOT_SHIFT) - 1, offset = address % (1 << SLOT_SHIFT);

	CHECK(!device.lost && number < SLOTS && device.slots[number].bytes);
	CHECK(offset <= device.slots[number].size && size <= device.slots[number].size - offset);
	return device.slots[number].bytes + offset;
}

static bool open_device(uint32_t index, const struct omr_settings *settings, struct omr_error *err)
{
	(void)index;
	if (settings->device_number > settings->device_count)
		return omr_fail(err, OMR_ERR_SYSTEM, "no such device");
	device = (struct fuzz_device){.worker =
					      OMR_CONTAINER(settings, struct omr_worker, settings)};
	return true;
}

static void close_device(void)
{
	for (size_t i = 0; i < SLOTS; i++)
		CHECK(!device.slots[i].bytes);
}

static bool allocate(uint64_t size, uint64_t *address, struct omr_error *err)
{
	bool for_entry = device.worker->request->body_case == OMR__REQUEST__BODY_CONSTRUCT;

	CHECK(!device.lost && size);
	for (uint64_t i = 0; i < SLOTS && size <= LARGEST_ALLOCATION; i++)
		if (!device.slots[i].bytes) {
			device.slots[i] = (struct slot){calloc(1, size), size, for_entry};
			*address = (i + 1) << SLOT_SHIFT;
			return true;
		}
	return omr_fail(err, OMR_ERR_NO_MEMORY, "it is full");
}

static void release(uint64_t address, uint64_t size)
{
	struct slot *slot = device.slots;

	while (slot < device.slots + SLOTS && address != (uint64_t)(slot - device.slots + 1)
								 << SLOT_SHIFT)
		slot++;
	CHECK(slot < device.slots + SLOTS && slot->bytes && slot->size == size);
	free(slot->bytes);
	*slot = (struct slot){0};
}

static bool load(struct omr_backend_image *image, struct omr_error *err)
{
	struct fuzz_module module = {.image = image->bytes}, *copy;
	struct omr_symbol *symbols = image->symbols;
	size_t count = image->symbol_count;

	if (*(const char *)image->bytes == '!')
		return omr_fail(err, OMR_ERR_INVALID, "it is damaged");
	for (size_t i = 0; i < count; i++)
		if (symbols[i].kind == OMR_SYMBOL_VARIABLE && symbols[i].size > VARIABLE_SIZE)
			return omr_fail(err, OMR_ERR_INVALID, "%s is too large", symbols[i].name);
	if (!allocate((uint64_t)VARIABLES * VARIABLE_SIZE, &module.variables, err))
		return false;
	CHECK(copy = malloc(sizeof(module)));
	image->module = memcpy(copy, &module, sizeof(module));
	image->has_destructors = image->size % 2;
	for (size_t i = 0; i < count; i++) {
		uint64_t variable = (uint8_t)symbols[i].name[0] % VARIABLES;

		if (symbols[i].kind == OMR_SYMBOL_VARIABLE)
			symbols[i].address = module.variables + variable * VARIABLE_SIZE;
		else if (symbols[i].kind == OMR_SYMBOL_INDIRECT_FUNCTION)
			symbols[i].address = 0x100 + i;
		else
			symbols[i].kernel = (struct omr_kernel *)image->module;
		symbols[i].printing_call = symbols[i].name[0] == 'p' ? "puts" : NULL;
	}
	return true;
}

static bool unload(struct omr_module *loaded, struct omr_error *err)
{
	struct fuzz_module *module = (struct fuzz_module *)loaded;

	(void)err;
	fuzz_touch(module->image, 1);
	release(module->variables, (uint64_t)VARIABLES * VARIABLE_SIZE);
	free(module);
	return true;
}

static bool progress(bool wait, struct omr_progress *out, struct omr_error *err)
{
	/* Without a wait, a launch is seen running once before it is seen to have finished. */
	uint64_t reached = wait ? device.launched : device.finished;

	device.finished = omr_min(reached + 1, device.launched);
	device.lost |= device.faulting && reached >= device.faulting;
	*out = (struct omr_progress){.launches = device.lost ? device.faulting - 1 : reached};
	out->nanoseconds = 1000 * out->launches;
	out->idle = out->launches == device.launched;
	return !device.lost || omr_fail(err, OMR_ERR_FAULT, "it faulted");
}

static bool write_bytes(uint64_t to, const void *from, size_t size, struct omr_error *err)
{
	(void)err;
	memcpy(bytes_at(to, size), from, size);
	return true;
}

static bool read_bytes(void *to, uint64_t from, size_t size, uint64_t following,
		       struct omr_error *err)
{
	(void)err;
	memcpy(to, bytes_at(from, size + following), size);
	return true;
}

static bool copy(uint64_t to, uint64_t from, uint64_t size, struct omr_error *err)
{
	(void)err;
	memmove(bytes_at(to, size), bytes_at(from, size), size);
	return true;
}

static bool launch(const struct omr_launch *launch, struct omr_error *err)
{
	CHECK(!device.lost && launch->kernel && launch->abi_version >= 1 &&
	      launch->abi_version <= 3);
	fuzz_touch(launch->kernel, sizeof(struct fuzz_module));
	fuzz_touch(launch->arguments, launch->argument_count * sizeof(*launch->arguments));
	if (launch->trip_count == REFUSED_TRIPS)
		return omr_fail(err, OMR_ERR_UNSUPPORTED, "it does not fit");
	device.launched++;
	if (launch->trip_count == FAULTING_TRIPS && !device.faulting)
		device.faulting = device.launched;
	return true;
}

const struct omr_backend fuzz_backend = {
	.open = open_device,
	.close = close_device,
	.load = load,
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
	size_t entries = 0, allocations = 0;

	if (!worker->is_open || device.lost)
		return;
	for (struct omr_entry *entry = NULL; (entry = omr_table_next(&worker->table, entry));) {
		/* The program may free the memory that it has associated. */
		if (entry->origin != OMR_ORIGIN_FUNCTION && entry->origin != OMR_ORIGIN_ASSOCIATED)
			bytes_at(entry->device, entry->host.end - entry->host.begin);
		entries += omr_entry_is_counted(entry);
	}
	for (size_t i = 0; i < SLOTS; i++)
		allocations += device.slots[i].for_entry;
	CHECK(entries == allocations);
}
