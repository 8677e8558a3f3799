/* What the simulated machine and the model agree on beforehand, and the terms they report in. */
#ifndef OMR_TESTS_UNIT_MAPPING_WORLD_H
#define OMR_TESTS_UNIT_MAPPING_WORLD_H

#include "core/mapping/construct.h"
#include "core/mapping/table.h"

enum {
	HOST = 0x1000, /* the first host address */
	HOST_SIZE = 128,
	HOST_END = HOST + HOST_SIZE,
	POINTER_SIZE = 8,
	MAX_ITEMS = 6,
	UNWRITTEN = 0xdd, /* fills new device memory */
};

/* No two copies share an address or a distance from the host, so the wrong entry always shows. */
static inline uint64_t device_address(uint32_t time, uint64_t host, bool is_private)
{
	return (uint64_t)time << 32 | (uint64_t)is_private << 31 | host << 16;
}

/* What every kernel does to every byte on the device. */
static inline uint8_t kernel(uint8_t byte)
{
	return (uint8_t)(byte + 1);
}

/* All that can be known about one host byte. */
struct byte {
	uint64_t device_address; /* 0 if absent, and then so is all but `host` */
	uint64_t references, holds;
	uint8_t host, device;
	bool attached;
};

struct view {
	struct byte bytes[HOST_SIZE];
};

struct values {
	uint64_t at[MAX_ITEMS];
	size_t count;
};

/* What the program and its kernel see of a construct that succeeds. */
struct outcome {
	struct values arguments, results;
	uint8_t mapped[HOST_SIZE],
		privates[HOST_SIZE]; /* the device's copies at the launch, or 0 */
};

#endif
