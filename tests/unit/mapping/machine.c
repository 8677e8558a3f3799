#include "tests/unit/mapping/machine.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/mapping/clear_table.h"
#include "tests/unit/unit.h"

void machine_clear(struct machine *m)
{
	omr_plan_free(&m->plan);
	clear_table(&m->table);
	free(m->allocations.at);
	*m = (struct machine){0};
}

static uint64_t size_of(const struct omr_entry *entry)
{
	return entry->host.end - entry->host.begin;
}

static bool is_private(const struct machine *m, const struct omr_entry *entry)
{
	return omr_table_containing(&m->table, entry->host.begin) != entry;
}

static void allocate(struct machine *m, uint64_t address, uint64_t size)
{
	struct allocation fresh = {.address = address, .size = size};

	assert_in_range(size, 1, HOST_SIZE);
	memset(fresh.bytes, UNWRITTEN, size);
	assert_true(omr_array_reserve(&m->allocations, 1, &m->err));
	m->allocations.at[m->allocations.count++] = fresh;
}

static struct allocation *allocation_at(struct machine *m, uint64_t address)
{
	for (size_t i = 0; i < m->allocations.count; i++)
		if (address - m->allocations.at[i].address < m->allocations.at[i].size)
			return &m->allocations.at[i];
	fail_msg("device address %#" PRIx64 " is not allocated", address);
	abort();
}

static void release(struct machine *m, uint64_t address)
{
	struct allocation *allocation = allocation_at(m, address);

	*allocation = m->allocations.at[--m->allocations.count];
}

uint8_t *machine_host(struct machine *m, uint64_t address, uint64_t size)
{
	assert_in_range(address, HOST, HOST_END - size);
	return &m->host[address - HOST];
}

uint8_t *machine_device(struct machine *m, uint64_t address, uint64_t size)
{
	struct allocation *allocation = allocation_at(m, address);
	const uint64_t offset = address - allocation->address;

	assert_in_range(offset + size, 0, allocation->size);
	return &allocation->bytes[offset];
}

enum direction {
	UPLOAD,
	DOWNLOAD,
};

/* Returns the number of bytes copied. */
static uint64_t copy(struct machine *m, const omr_transfer_list *list, enum direction direction)
{
	uint64_t total = 0;

	for (size_t i = 0; i < list->count; i++) {
		const struct omr_entry *entry = list->at[i].entry;
		const struct omr_span *span = &list->at[i].host;

		for (uint64_t run = 0; run <= span->repeats; run++) {
			const uint64_t at = span->address + run * span->stride;
			uint8_t *host = machine_host(m, at, span->size);
			uint8_t *device =
				machine_device(m, omr_entry_translate(entry, at), span->size);

			if (direction == UPLOAD)
				memcpy(device, host, span->size);
			else
				memcpy(host, device, span->size);
			total += span->size;
		}
	}
	return total;
}

static void write_pointer(struct machine *m, const struct omr_pointer_write *write)
{
	const uint64_t value = omr_mapped_address_resolve(&write->value);

	memcpy(machine_device(m, omr_mapped_address_resolve(&write->pointer), sizeof(value)),
	       &value, sizeof(value));
}

static void resolve(const omr_mapped_address_list *places, struct values *values)
{
	assert_in_range(places->count, 0, MAX_ITEMS);
	for (size_t i = 0; i < places->count; i++)
		values->at[i] = omr_mapped_address_resolve(&places->at[i]);
	values->count = places->count;
}

static void record(struct machine *m, const struct omr_entry *entry, uint8_t *image)
{
	memcpy(&image[entry->host.begin - HOST], machine_device(m, entry->device, size_of(entry)),
	       size_of(entry));
}

static void launch(struct machine *m)
{
	for (struct omr_entry *entry = NULL; (entry = omr_table_next(&m->table, entry));)
		record(m, entry, m->outcome.mapped);
	for (size_t i = 0; i < m->plan.privates.count; i++)
		record(m, m->plan.privates.at[i], m->outcome.privates);

	for (size_t i = 0; i < m->allocations.count; i++) {
		struct allocation *allocation = &m->allocations.at[i];

		for (size_t j = 0; j < allocation->size; j++)
			allocation->bytes[j] = kernel(allocation->bytes[j]);
	}
}

static void assert_one_allocation_for_each_entry(const struct machine *m)
{
	size_t entries = 0;

	for (struct omr_entry *entry = NULL; (entry = omr_table_next(&m->table, entry));)
		entries++;
	assert_int_equal(m->allocations.count, entries);
}

bool machine_run(struct machine *m, const struct omr_construct *construct)
{
	struct omr_plan *plan = &m->plan;

	if (!omr_plan_make(plan, &m->table, construct, &m->err))
		return false;
	m->time++;
	m->outcome = (struct outcome){0};

	for (size_t i = 0; i < plan->allocations.count; i++) {
		struct omr_entry *entry = plan->allocations.at[i];

		entry->device = device_address(m->time, entry->host.begin, is_private(m, entry));
		allocate(m, entry->device, size_of(entry));
	}
	assert_int_equal(copy(m, &plan->uploads, UPLOAD), plan->upload_size);
	for (size_t i = 0; i < plan->pointer_writes.count; i++)
		write_pointer(m, &plan->pointer_writes.at[i]);
	resolve(&plan->arguments, &m->outcome.arguments);
	if (construct->kind == OMR_CONSTRUCT_TARGET)
		launch(m);
	resolve(&plan->results, &m->outcome.results);
	assert_int_equal(copy(m, &plan->downloads, DOWNLOAD), plan->download_size);
	for (size_t i = 0; i < plan->releases.count; i++)
		release(m, plan->releases.at[i]->device);

	omr_plan_commit(plan, &m->table);
	assert_one_allocation_for_each_entry(m);
	return true;
}

bool machine_abandon(struct machine *m, const struct omr_construct *construct)
{
	if (!omr_plan_make(&m->plan, &m->table, construct, &m->err))
		return false;
	omr_plan_abandon(&m->plan, &m->table);
	return true;
}

void machine_pin(struct machine *m, enum omr_origin origin, uint64_t address, uint64_t size)
{
	const struct omr_range range = {.begin = address, .end = address + size};
	const uint32_t image = ++m->time;
	const uint64_t device = device_address(m->time, address, false);

	allocate(m, device, size);
	if (origin == OMR_ORIGIN_ASSOCIATED)
		assert_true(omr_table_associate(&m->table, address, size, device, &m->err));
	else
		assert_true(omr_table_declare(&m->table, image, origin, &range, device, "pinned",
					      &m->err));
}

void machine_unpin(struct machine *m, uint64_t address)
{
	const struct omr_entry *entry = omr_table_containing(&m->table, address);

	assert_non_null(entry);
	release(m, entry->device);
	if (entry->origin == OMR_ORIGIN_ASSOCIATED)
		assert_true(omr_table_disassociate(&m->table, entry->host.begin, &m->err));
	else
		omr_table_undeclare(&m->table, entry->image, address);
}

struct byte machine_byte(struct machine *m, uint64_t address)
{
	const struct omr_entry *entry = omr_table_containing(&m->table, address);
	struct byte byte = {
		.host = *machine_host(m, address, 1),
		.attached = omr_ranges_containing(&m->table.attachments, address) != NULL,
	};

	if (!entry)
		return byte;
	byte.device_address = omr_entry_translate(entry, address);
	byte.device = *machine_device(m, byte.device_address, 1);
	if (omr_entry_is_counted(entry)) {
		byte.references = entry->references;
		byte.holds = entry->holds;
	}
	return byte;
}

void machine_view(struct machine *m, struct view *view)
{
	for (size_t i = 0; i < HOST_SIZE; i++)
		view->bytes[i] = machine_byte(m, HOST + i);
}

static void print_byte(const char *label, const struct byte *byte)
{
	print_error("%8s: %#x on the host, %#x at %#" PRIx64 ", %" PRIu64 " references, %" PRIu64
		    " holds%s\n",
		    label, byte->host, byte->device, byte->device_address, byte->references,
		    byte->holds, byte->attached ? ", attached" : "");
}

void assert_views_equal(const struct view *actual, const struct view *expected)
{
	for (size_t i = 0; i < HOST_SIZE; i++) {
		const struct byte *a = &actual->bytes[i], *e = &expected->bytes[i];

		if (a->device_address == e->device_address && a->references == e->references &&
		    a->holds == e->holds && a->host == e->host && a->device == e->device &&
		    a->attached == e->attached)
			continue;
		print_byte("actual", a);
		print_byte("expected", e);
		fail_msg("the byte at %#zx differs", HOST + i);
	}
}
