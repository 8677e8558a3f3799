/*
 * A host and a device, simulated, that carry out the engine's plans.
 *
 * It knows no mapping rule. It fails the test if a plan strays outside an
 * allocation, frees one twice or misstates its own size.
 */
#ifndef OMR_TESTS_UNIT_MAPPING_MACHINE_H
#define OMR_TESTS_UNIT_MAPPING_MACHINE_H

#include "core/mapping/plan.h"
#include "tests/unit/mapping/world.h"

struct allocation {
	uint64_t address, size; /* free if the size is 0 */
	uint8_t bytes[HOST_SIZE];
};

/* All zero is a machine with nothing mapped. */
struct machine {
	struct omr_table table;
	struct omr_plan plan;
	struct omr_error err;
	struct outcome outcome; /* of the last construct that ran */
	uint32_t time;		/* advances with each construct that runs and each pin */
	uint8_t host[HOST_SIZE];
	OMR_ARRAY(struct allocation) allocations;
};

/* Frees everything and leaves the machine all zero. */
void machine_clear(struct machine *m);

/* Each of these returns false, with m->err filled in, if the engine refuses the construct. */
bool machine_run(struct machine *m, const struct omr_construct *construct);
bool machine_abandon(struct machine *m, const struct omr_construct *construct);

/* Declares or associates a range that is absent, and takes it away again. */
void machine_pin(struct machine *m, enum omr_origin origin, uint64_t address, uint64_t size);
void machine_unpin(struct machine *m, uint64_t address);

uint8_t *machine_host(struct machine *m, uint64_t address, uint64_t size);
uint8_t *machine_device(struct machine *m, uint64_t address, uint64_t size);

struct byte machine_byte(struct machine *m, uint64_t address);
void machine_view(struct machine *m, struct view *view);
void assert_views_equal(const struct view *actual, const struct view *expected);

#endif
