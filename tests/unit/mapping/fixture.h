/* Shorthand for tests that run hand-written constructs on a machine. */
#ifndef OMR_TESTS_UNIT_MAPPING_FIXTURE_H
#define OMR_TESTS_UNIT_MAPPING_FIXTURE_H

#include "tests/unit/mapping/machine.h"
#include "tests/unit/unit.h"

/* The program's variables: two pointers, a struct that starts with a pointer, and two arrays. */
enum {
	P = HOST,
	Q = HOST + 8,
	S = HOST + 16,
	A = HOST + 56,
	B = HOST + 96,
	SIZE = 24, /* of S, A and B */
};

enum {
	ALLOC = 0,
	RELEASE = 0,
	TO = OMR_MAP_TO,
	FROM = OMR_MAP_FROM,
	TOFROM = TO | FROM,
	ALWAYS = OMR_MAP_ALWAYS,
	DELETE = OMR_MAP_DELETE,
	ARGUMENT = OMR_MAP_TARGET_PARAM,
	RESULT = OMR_MAP_RETURN_PARAM,
	PRIVATE = OMR_MAP_PRIVATE,
	IMPLICIT = OMR_MAP_IMPLICIT,
	PRESENT = OMR_MAP_PRESENT,
	HOLD = OMR_MAP_HOLD,
};

/* What each host byte holds when a test starts. */
enum {
	INITIAL = 0x10
};

/* New for each test that is listed with machine_test(). */
extern struct machine machine;

int set_up_machine(void **state);
int tear_down_machine(void **state);
#define machine_test(test) cmocka_unit_test_setup_teardown(test, set_up_machine, tear_down_machine)

/* Items. Those that have a pointer also store its value on the host. */
struct omr_item map(uint32_t flags, uint64_t address, uint64_t size);
struct omr_item section(uint32_t flags, uint64_t base, uint64_t address, uint64_t size);
struct omr_item strided(uint32_t flags, struct omr_span span);
struct omr_item literal(uint64_t value);
struct omr_item through(uint32_t flags, uint64_t pointer, uint64_t pointee, uint64_t size);
struct omr_item attach(uint32_t flags, uint64_t pointer, uint64_t pointee,
		       uint64_t descriptor_size);
struct omr_item capture(uint64_t field, uint64_t variable, uint64_t size);

#define ITEMS(...) ((const struct omr_item[]){__VA_ARGS__})
#define CONSTRUCT(which, ...)                                 \
	(&(struct omr_construct){.kind = (which),             \
				 .items = ITEMS(__VA_ARGS__), \
				 .count = OMR_LENGTH(ITEMS(__VA_ARGS__))})

/* These must succeed. */
#define target(...) assert_true(machine_run(&machine, CONSTRUCT(OMR_CONSTRUCT_TARGET, __VA_ARGS__)))
#define enter(...) assert_true(machine_run(&machine, CONSTRUCT(OMR_CONSTRUCT_ENTER, __VA_ARGS__)))
#define leave(...) assert_true(machine_run(&machine, CONSTRUCT(OMR_CONSTRUCT_EXIT, __VA_ARGS__)))
#define update(...) assert_true(machine_run(&machine, CONSTRUCT(OMR_CONSTRUCT_UPDATE, __VA_ARGS__)))

/* Both also assert that nothing has changed. */
void assert_refused(const struct omr_construct *construct, enum omr_cause cause);
void assert_abandoned(const struct omr_construct *construct);

void assert_error_mentions(const char *text);

/* Each of these takes a host address. */
struct byte at(uint64_t address);
bool is_present(uint64_t address);
uint64_t host_pointer(uint64_t address);
uint64_t device_pointer(uint64_t address);

#endif
