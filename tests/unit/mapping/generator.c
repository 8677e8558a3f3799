#include "tests/unit/mapping/generator.h"

#include <string.h>

#include "core/util/array.h"

enum {
	MAX_SECTION = 32,
	MAX_OFFSET = 12, /* of a section from its base */
	DESCRIPTOR_SIZE = 2 * POINTER_SIZE,
	CLOSURE_SIZE = 2 * POINTER_SIZE,
};

/* Knuth's linear congruential generator, whose high bits are the good ones. */
uint64_t random_between(struct generator *g, uint64_t low, uint64_t high)
{
	g->state = g->state * 6364136223846793005U + 1442695040888963407U;
	return low + (g->state >> 32) % (high - low + 1);
}

bool random_chance(struct generator *g, unsigned percent)
{
	return random_between(g, 1, 100) <= percent;
}

static uint32_t maybe(struct generator *g, unsigned percent, uint32_t flags)
{
	return random_chance(g, percent) ? flags : 0;
}

static uint64_t aligned_between(struct generator *g, uint64_t low, uint64_t high,
				uint64_t alignment)
{
	return random_between(g, low / alignment, high / alignment) * alignment;
}

void generate_variables(struct generator *g)
{
	for (size_t i = 0; i < OMR_LENGTH(g->variables); i++) {
		struct variable *v = &g->variables[i];
		const uint64_t alignment = random_chance(g, 80) ? POINTER_SIZE : 1;

		v->size = aligned_between(g, alignment, MAX_SECTION, alignment);
		v->address = aligned_between(g, HOST, HOST_END - v->size, alignment);
		v->base = v->address;
		if (random_chance(g, 50))
			v->base = random_between(g, v->address - MAX_OFFSET,
						 v->address + v->size + MAX_OFFSET);
		v->pointer_address =
			aligned_between(g, HOST, HOST_END - DESCRIPTOR_SIZE, POINTER_SIZE);
	}
}

struct variable generate_section(struct generator *g)
{
	struct variable v = g->variables[random_between(g, 0, OMR_LENGTH(g->variables) - 1)];
	const uint64_t last = v.address + v.size - 1;

	if (random_chance(g, 15)) { /* a part of it */
		v.address = random_between(g, v.address, last);
		v.size = random_between(g, 1, last + 1 - v.address);
	} else if (random_chance(g, 10)) { /* its pointer */
		v.base = v.address = v.pointer_address;
		v.size = random_chance(g, 70) ? POINTER_SIZE : DESCRIPTOR_SIZE;
		v.pointer_address = g->variables[0].pointer_address;
	} else if (random_chance(g, 10)) { /* anything that starts nearby */
		v.address = random_between(g, omr_max(v.address - MAX_OFFSET, HOST),
					   omr_min(last + MAX_OFFSET, HOST_END - 1));
		v.size = random_between(g, 1, omr_min(MAX_SECTION, HOST_END - v.address));
	}
	return v;
}

static uint32_t map_flags(struct generator *g, enum omr_construct_kind kind)
{
	static const struct {
		uint32_t flag;
		unsigned percent[OMR_CONSTRUCT_UPDATE + 1]; /* target, enter, exit, update */
	} odds[] = {
		{OMR_MAP_TO, {60, 60, 20, 55}},
		{OMR_MAP_FROM, {60, 20, 60, 55}},
		{OMR_MAP_ALWAYS, {20, 20, 20, 5}},
		{OMR_MAP_DELETE, {3, 3, 25, 3}},
		{OMR_MAP_PTR_AND_OBJ, {30, 30, 30, 10}},
		{OMR_MAP_TARGET_PARAM, {60, 0, 0, 0}},
		{OMR_MAP_RETURN_PARAM, {0, 20, 0, 0}},
		{OMR_MAP_RETURN_PARAM | OMR_MAP_NULL_IF_ABSENT, {0, 10, 0, 0}},
		{OMR_MAP_IMPLICIT, {40, 15, 15, 5}},
		{OMR_MAP_CLOSE, {5, 5, 5, 5}},
		{OMR_MAP_PRESENT, {5, 5, 5, 10}},
		{OMR_MAP_HOLD, {10, 10, 25, 5}},
	};
	uint32_t flags = 0;

	for (size_t i = 0; i < OMR_LENGTH(odds); i++)
		flags |= maybe(g, odds[i].percent[kind], odds[i].flag);
	return flags;
}

/* Keeps the span's extent within what it was. */
static void add_stride(struct generator *g, struct omr_span *span)
{
	const uint64_t extent = span->size;

	span->stride = random_between(g, 1, omr_min(extent, 12));
	span->size = random_between(g, 1, span->stride);
	span->repeats = (extent - span->size) / span->stride;
}

static struct omr_item generate_item(struct generator *g, enum omr_construct_kind kind)
{
	const struct variable v = generate_section(g);
	struct omr_item item = {
		.flags = map_flags(g, kind),
		.base = v.base,
		.host = {.address = v.address, .size = v.size},
	};

	if (kind != OMR_CONSTRUCT_UPDATE && random_chance(g, 15)) {
		item.flags = OMR_MAP_ATTACH | maybe(g, 30, OMR_MAP_ALWAYS);
		item.host.size = random_chance(g, 70) ? POINTER_SIZE : DESCRIPTOR_SIZE;
	} else if (kind == OMR_CONSTRUCT_TARGET && random_chance(g, 5)) {
		item.flags = OMR_MAP_LITERAL | OMR_MAP_TARGET_PARAM;
		item.host.size = random_chance(g, 70) ? 0 : POINTER_SIZE;
	} else if (random_chance(g, 15)) {
		item.host.size = 0;
	} else if (kind == OMR_CONSTRUCT_UPDATE && random_chance(g, 50)) {
		add_stride(g, &item.host);
	}

	if (item.flags & (OMR_MAP_PTR_AND_OBJ | OMR_MAP_ATTACH)) {
		item.pointer = random_chance(g, 85) ? v.base : v.address;
		item.base = v.pointer_address;
	}
	return item;
}

/* A private variable, which may be a lambda's closure with one capture. */
static void add_private(struct generator *g, struct sample *sample)
{
	const uint64_t address = generate_section(g).pointer_address;

	sample->items[sample->count++] = (struct omr_item){
		.flags = OMR_MAP_PRIVATE | OMR_MAP_TARGET_PARAM | maybe(g, 70, OMR_MAP_TO),
		.base = address,
		.host = {.address = address, .size = CLOSURE_SIZE},
	};
	if (random_chance(g, 60)) {
		const uint64_t variable = generate_section(g).address;

		sample->items[sample->count++] = (struct omr_item){
			.flags = OMR_MAP_LITERAL | OMR_MAP_PTR_AND_OBJ | OMR_MAP_IMPLICIT,
			.base = address + aligned_between(g, 0, CLOSURE_SIZE - 1, POINTER_SIZE),
			.host = {.address = variable, .size = POINTER_SIZE},
			.pointer = variable,
		};
	}
}

/* Items that share a pointer must agree on its value: the last one's. */
static void store_pointers(struct sample *sample, uint8_t host[HOST_SIZE])
{
	const uint32_t with_pointer = OMR_MAP_PTR_AND_OBJ | OMR_MAP_ATTACH;
	struct omr_item *const end = sample->items + sample->count;

	for (const struct omr_item *item = sample->items; item < end; item++)
		if (item->flags & with_pointer)
			memcpy(&host[item->base - HOST], &item->pointer, POINTER_SIZE);
	for (struct omr_item *item = sample->items; item < end; item++)
		if (item->flags & with_pointer)
			memcpy(&item->pointer, &host[item->base - HOST], POINTER_SIZE);
}

void generate_construct(struct generator *g, uint8_t host[HOST_SIZE], struct sample *sample)
{
	static const enum omr_construct_kind kinds[] = {
		OMR_CONSTRUCT_TARGET, OMR_CONSTRUCT_TARGET, OMR_CONSTRUCT_ENTER,
		OMR_CONSTRUCT_ENTER,  OMR_CONSTRUCT_EXIT,   OMR_CONSTRUCT_EXIT,
		OMR_CONSTRUCT_EXIT,   OMR_CONSTRUCT_UPDATE,
	};
	const size_t count = random_between(g, 1, MAX_ITEMS - 2);

	*sample = (struct sample){.kind = kinds[random_between(g, 0, OMR_LENGTH(kinds) - 1)]};
	while (sample->count < count)
		sample->items[sample->count++] = generate_item(g, sample->kind);
	if (sample->kind == OMR_CONSTRUCT_TARGET && random_chance(g, 25))
		add_private(g, sample);
	store_pointers(sample, host);
}
