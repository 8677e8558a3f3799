#include "tests/unit/mapping/fixture.h"

#include <string.h>

struct machine machine;

int set_up_machine(void **state UNUSED)
{
	memset(machine.host, INITIAL, sizeof(machine.host));
	return 0;
}

int tear_down_machine(void **state UNUSED)
{
	machine_clear(&machine);
	return 0;
}

struct omr_item map(uint32_t flags, uint64_t address, uint64_t size)
{
	return section(flags, address, address, size);
}

struct omr_item section(uint32_t flags, uint64_t base, uint64_t address, uint64_t size)
{
	return (struct omr_item){
		.flags = flags, .base = base, .host = {.address = address, .size = size}};
}

struct omr_item strided(uint32_t flags, struct omr_span span)
{
	return (struct omr_item){.flags = flags, .base = span.address, .host = span};
}

struct omr_item literal(uint64_t value)
{
	return map(OMR_MAP_LITERAL | ARGUMENT, value, sizeof(value));
}

static struct omr_item with_pointer(uint32_t flags, uint64_t pointer, uint64_t pointee,
				    uint64_t size)
{
	struct omr_item item = section(flags, pointer, pointee, size);

	item.pointer = pointee;
	memcpy(machine_host(&machine, pointer, POINTER_SIZE), &pointee, POINTER_SIZE);
	return item;
}

struct omr_item through(uint32_t flags, uint64_t pointer, uint64_t pointee, uint64_t size)
{
	return with_pointer(flags | OMR_MAP_PTR_AND_OBJ, pointer, pointee, size);
}

struct omr_item attach(uint32_t flags, uint64_t pointer, uint64_t pointee, uint64_t descriptor_size)
{
	return with_pointer(flags | OMR_MAP_ATTACH, pointer, pointee, descriptor_size);
}

struct omr_item capture(uint64_t field, uint64_t variable, uint64_t size)
{
	return through(OMR_MAP_LITERAL | IMPLICIT, field, variable, size);
}

static size_t count_entries(void)
{
	size_t count = 0;

	for (struct omr_entry *entry = NULL; (entry = omr_table_next(&machine.table, entry));)
		count++;
	return count;
}

/* Returns whether the engine made a plan. */
static bool try_without_trace(const struct omr_construct *construct)
{
	const size_t entries = count_entries();
	struct view before, after;

	machine_view(&machine, &before);
	const bool planned = machine_abandon(&machine, construct);

	assert_int_equal(count_entries(), entries);
	machine_view(&machine, &after);
	assert_views_equal(&after, &before);
	return planned;
}

void assert_refused(const struct omr_construct *construct, enum omr_cause cause)
{
	assert_false(try_without_trace(construct));
	assert_int_equal(machine.err.cause, cause);
}

void assert_abandoned(const struct omr_construct *construct)
{
	assert_true(try_without_trace(construct));
}

void assert_error_mentions(const char *text)
{
	if (!strstr(machine.err.text, text))
		fail_msg("\"%s\" is missing from: %s", text, machine.err.text);
}

struct byte at(uint64_t address)
{
	return machine_byte(&machine, address);
}

bool is_present(uint64_t address)
{
	return at(address).device_address != 0;
}

uint64_t host_pointer(uint64_t address)
{
	uint64_t value;

	memcpy(&value, machine_host(&machine, address, sizeof(value)), sizeof(value));
	return value;
}

uint64_t device_pointer(uint64_t address)
{
	uint64_t value;

	memcpy(&value, machine_device(&machine, at(address).device_address, sizeof(value)),
	       sizeof(value));
	return value;
}
