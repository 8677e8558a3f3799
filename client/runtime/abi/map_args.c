#include "client/runtime/abi/map_args.h"

#include <stdlib.h>
#include <string.h>

#include "proto/constants.h"

enum {
	PASSED = OMR_MAP_TARGET_PARAM | OMR_MAP_RETURN_PARAM | OMR_MAP_NULL_IF_ABSENT,
	/* Compilers drop these flags on the way to a mapper's components. */
	INHERITED = OMR_MAP_ALWAYS | OMR_MAP_DELETE | OMR_MAP_HOLD,
};

/* The state of decoding one construct. It is also the handle that a mapper receives. */
struct decoder {
	enum omr_construct_kind kind;
	omr_find_clangs *find_clangs;
	omr_item_list *items;
	struct omr_item mapped; /* the item whose mapper is running */
	size_t first_component;
	uint64_t request_size; /* a lower bound, for the items so far */
	bool ok;
	struct omr_error *err;
};

static uint32_t flags_of(int64_t type)
{
	uint64_t bits =
		(uint64_t)(type & ~OMR_ABI_STRIDED) & ((UINT64_C(1) << OMR_ABI_MEMBER_SHIFT) - 1);

	/* A bit too high to fit becomes bit 31, so that the engine still rejects it. */
	return (uint32_t)bits | (bits >> 32 ? UINT32_C(1) << 31 : 0);
}

static struct omr_item make_item(const struct decoder *decoder, const void *base, const void *begin,
				 int64_t size, int64_t type, const char *name)
{
	struct omr_item item = {flags_of(type), (uintptr_t)base, .host.size = (uint64_t)size,
				.name = name};
	bool literal = item.flags & OMR_MAP_LITERAL;

	if (!literal || (item.flags & OMR_MAP_PTR_AND_OBJ))
		item.host.address = (uintptr_t)begin;
	/* For a lambda's `this`, clang names the closure's field where it means the object. */
	if (literal && (item.flags & OMR_MAP_PTR_AND_OBJ) && base && begin == base)
		memcpy(&item.host.address, base, sizeof(item.host.address));
	/* On exit the pointer is not needed, and `base` may hold a device address by then. */
	if (!literal && (item.flags & (OMR_MAP_PTR_AND_OBJ | OMR_MAP_ATTACH)) &&
	    decoder->kind != OMR_CONSTRUCT_EXIT && base)
		memcpy(&item.pointer, base, sizeof(item.pointer));
	return item;
}

/* Returns a lower bound on the bytes that the item takes in a request. */
static uint64_t size_on_wire(const struct omr_item *item)
{
	enum {
		SMALL_FIELD = 2,
		ADDRESS_FIELD = 9,
	};

	return SMALL_FIELD * (1u + !!item->flags + !!item->host.size + !!item->name) +
	       ADDRESS_FIELD * (0u + !!item->base + !!item->host.address + !!item->pointer);
}

/* Adds an item. Fails as soon as the construct is too large, before millions have been planned. */
static bool push(struct decoder *decoder, const struct omr_item *item)
{
	decoder->request_size += size_on_wire(item);
	if (decoder->request_size > OMR_MAX_RECORD)
		return omr_fail(
			decoder->err, OMR_ERR_UNSUPPORTED,
			"this construct has over %zu map items, from a mapper or a strided section, and the limit is %d MiB for describing them; map its items in several constructs",
			decoder->items->count, OMR_MAX_RECORD >> 20);
	if (omr_array_push(decoder->items, *item, decoder->err))
		return true;
	omr_error_append(decoder->err, " after %zu map items; map them in several constructs",
			 decoder->items->count);
	return false;
}

int64_t omr_map_args_count_components(void *handle)
{
	const struct decoder *decoder = handle;

	return (int64_t)(decoder->items->count - decoder->first_component);
}

void omr_map_args_push_component(void *handle, void *base, void *begin, int64_t size, int64_t type,
				 const char *name)
{
	struct decoder *decoder = handle;
	const struct omr_item *mapped = &decoder->mapped;
	struct omr_item item =
		make_item(decoder, base, begin, size, type, name ? name : mapped->name);

	item.flags &= ~(uint32_t)PASSED;
	item.flags |= mapped->flags & INHERITED;
	if (item.host.address - mapped->host.address < mapped->host.size)
		item.flags |= mapped->flags & OMR_MAP_PRESENT;
	decoder->ok = decoder->ok && push(decoder, &item);
}

static bool run_mapper(struct decoder *decoder, omr_abi_mapper *mapper, const struct omr_item *item)
{
	/* The mapper may map only some members, so the variable itself is just looked up. */
	struct omr_item passed = {
		item->flags & PASSED,
		item->flags & OMR_MAP_PTR_AND_OBJ ? item->pointer : item->base,
		{.address = item->host.address},
		.name = item->name,
	};

	decoder->mapped = *item;
	decoder->first_component = decoder->items->count;
	for (uint64_t run = 0; run <= item->host.repeats; run++) {
		decoder->mapped.host.address = item->host.address + run * item->host.stride;
		mapper(decoder, (void *)item->base, (void *)decoder->mapped.host.address,
		       (int64_t)item->host.size, item->flags, item->name);
	}
	return decoder->ok && (!passed.flags || push(decoder, &passed));
}

static bool add_item(struct decoder *decoder, omr_abi_mapper *mapper, const struct omr_item *item)
{
	if (mapper && (int64_t)item->host.size > 0 &&
	    !(item->flags & (OMR_MAP_LITERAL | OMR_MAP_PRIVATE | OMR_MAP_ATTACH)))
		return run_mapper(decoder, mapper, item);
	return push(decoder, item);
}

static bool add_strided(struct decoder *decoder, const struct omr_abi_maps *maps, int32_t i,
			omr_abi_mapper *mapper, struct omr_item item)
{
	uint64_t origin = item.flags & OMR_MAP_PTR_AND_OBJ ? item.pointer : item.base;
	omr_span_list spans = {0};
	bool ok = omr_strides_to_spans(maps, i, origin, decoder->find_clangs, &spans, decoder->err);

	for (size_t span = 0; ok && span < spans.count; span++) {
		item.host = spans.at[span];
		ok = add_item(decoder, mapper, &item);
	}
	free(spans.at);
	return ok;
}

bool omr_map_args_decode(const struct omr_abi_maps *maps, enum omr_construct_kind kind,
			 omr_find_clangs *find_clangs, omr_item_list *items, struct omr_error *err)
{
	struct decoder decoder = {kind, find_clangs, items, .ok = true, .err = err};

	for (int32_t i = 0; i < maps->count; i++) {
		omr_abi_mapper *mapper = maps->mappers ? maps->mappers[i] : NULL;
		struct omr_item item =
			make_item(&decoder, maps->bases[i], maps->begins[i], maps->sizes[i],
				  maps->types[i], maps->names ? maps->names[i] : NULL);

		if (!(maps->types[i] & OMR_ABI_STRIDED
			      ? add_strided(&decoder, maps, i, mapper, item)
			      : (kind != OMR_CONSTRUCT_UPDATE || omr_strides_restore(&item, err)) &&
					add_item(&decoder, mapper, &item)))
			return false;
	}
	return true;
}
