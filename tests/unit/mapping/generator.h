/* Random constructs over a few variables, so that they keep running into each other. */
#ifndef OMR_TESTS_UNIT_MAPPING_GENERATOR_H
#define OMR_TESTS_UNIT_MAPPING_GENERATOR_H

#include "tests/unit/mapping/world.h"

/* A section of an array, and a pointer to the array. */
struct variable {
	uint64_t base, address, size;
	uint64_t pointer_address;
};

struct generator {
	uint64_t state; /* starts as the seed */
	struct variable variables[6];
};

/* A construct that owns its items. */
struct sample {
	enum omr_construct_kind kind;
	struct omr_item items[MAX_ITEMS];
	size_t count;
};

/* From `low` to `high`, both included. */
uint64_t random_between(struct generator *g, uint64_t low, uint64_t high);
bool random_chance(struct generator *g, unsigned percent);

void generate_variables(struct generator *g);
/* One of the variables, or now and then something near it. */
struct variable generate_section(struct generator *g);
/* Stores the pointers that the items use in `host`. */
void generate_construct(struct generator *g, uint8_t host[HOST_SIZE], struct sample *sample);

#endif
